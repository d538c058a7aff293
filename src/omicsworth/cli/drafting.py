"""Write a study file for a user's own files. What only the user can decide is offered in comments."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import yaml

from omicsworth.cli.file_survey import Survey
from omicsworth.cohort.predictors import define_predictor, encode
from omicsworth.errors import InputError, listing
from omicsworth.readers import formats
from omicsworth.readers.clinical import Column
from omicsworth.study.fields import CLINICAL
from omicsworth.study.sources import Source

_OUTCOME = r".*(status|outcome|respon|event|dea[dt]|died|vital|relaps|recur|progress|diagnos|disease|label|class).*"
_FOLLOW_UP = (
    r".*(months|days_to|follow.?up|surviv|death|vital|relaps|recurr|progress).*|(os|dfs|pfs|rfs|dss|pfi|dfi)([\W_].*)?"
)
_NEGATIVE = (
    r"0(\D.*)?|(no|not|neg\w*|alive|living|control|healthy|normal|censored|absent|low|benign|wt)(\W.*)?|non.+|.*free"
)
MOST_CLASSES = 6
FEWEST_IN_A_CLASS = 3


def _yaml(value: object) -> str:
    """On one line, and read back as the same value: text stays text, whatever it looks like."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return _yaml(value[0]) if len(value) == 1 else f"[{', '.join(map(_yaml, value))}]"
    is_plain = re.fullmatch(r"[\w./][\w./-]*", str(value), re.ASCII) and yaml.safe_load(str(value)) == value
    return str(value) if is_plain else json.dumps(value)


def _comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def _unused_name(text: str, taken: set[str]) -> str:
    stem = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:60] or "data"
    names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
    name = next(name for name in names if name not in taken)
    taken.add(name)
    return _yaml(name)


def _options(source: Source, folder: Path) -> dict[str, object]:
    paths = [Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix() for path in source.path]
    return source.model_dump(exclude_defaults=True) | {"path": paths}


def _usable_columns(survey: Survey) -> Iterator[Column]:
    """Those that vary, hold no ids, and have one value for each patient."""
    for name in survey.table.names:
        with suppress(InputError):
            column = survey.table.column(name)
            is_id = name in (survey.clinical.id, survey.clinical.sample_id) or formats.fits(formats.ID_LIKE, name)
            values = set(column.values()) - {""}
            is_split_by_key = name.startswith("characteristics_ch")
            if len(values) > 1 and not is_split_by_key and not (is_id and len(values) > MOST_CLASSES):
                yield column


def _predictor_lines(columns: list[Column]) -> Iterator[str]:
    for column in columns:
        everyone = np.ones(len(column.cells), bool)
        try:
            predictor = define_predictor(column.name, column, None, None, everyone)
            values = encode(predictor, column, everyone)
        except InputError as problem:
            about = f"needs attention: {str(problem).removeprefix(column.place).lstrip(': ')}"
        else:
            if len(predictor.levels) > len(column.cells) / 2 > MOST_CLASSES:
                continue  # Names or ids.
            about = listing(predictor.spellings, 4) or f"{np.nanmin(values):g} to {np.nanmax(values):g}"
            if n_missing := int(np.isnan(values).sum()):
                about += f"; {n_missing} missing"
        if formats.fits(_FOLLOW_UP, column.name):
            about += "; probably known only after the outcome"
        yield f"# {_yaml(column.name)},  {_comment(about)}"


def _times_of(status: Column, columns: list[Column]) -> list[str]:
    """The columns that may hold the time of this status: OS_MONTHS for OS_STATUS, or the GDC's two."""
    stem = status.name.casefold().removesuffix("status").removesuffix("event").rstrip("_. ")
    patterns = [rf"{re.escape(stem)}.?(time|months|days|years)"]
    if stem.endswith("vital"):
        patterns += [".*days.to.death", ".*days.to.last.follow.?up"]
    return [column.name for pattern in patterns for column in columns if formats.fits(pattern, column.name)]


def _task_lines(columns: list[Column]) -> Iterator[str]:
    taken: set[str] = set()
    for column in sorted(columns, key=lambda column: not formats.fits(_OUTCOME, column.name)):
        values = column.values()
        spelling = dict(zip(values, column.cells, strict=True))
        counts = Counter(filter(None, values))
        common = [value for value, count in counts.most_common() if count >= FEWEST_IN_A_CLASS]
        if len(common) < 2 or len(counts) > (MOST_CLASSES if formats.fits(_OUTCOME, column.name) else 2):
            continue
        negative, positive = sorted(common[:2], key=lambda value: (not formats.fits(_NEGATIVE, value), value))
        task: dict[str, object] = {
            "column": column.name,
            "positive": spelling[positive],
            "negative": spelling[negative],
        }
        if others := [spelling[value] for value in counts if value not in (positive, negative)]:
            task["exclude"] = others
        about = f"{counts[positive]} against {counts[negative]} patients"
        if times := _times_of(column, columns):
            about += f"; for a given time, add `time: {_yaml(times)}` and `horizon`"
        yield f"# {_unused_name(column.name, taken)}: {_yaml(task)}  {_comment(about)}"


def _modality_lines(survey: Survey, folder: Path) -> Iterator[str]:
    taken = {CLINICAL}
    for source, summary, is_read in survey.assays:
        name = _unused_name(source.profile[0] if source.profile else Path(source.path[0]).name.partition(".")[0], taken)
        entry = f"{name}: {_yaml(_options(source, folder))}"
        yield _comment(summary if is_read else f"Not read: {summary}")
        yield entry if is_read else f"# {entry}"


def _indented(depth: int, lines: Iterator[str] | list[str]) -> list[str]:
    return ["  " * depth + line for line in lines]


def draft_study(survey: Survey, folder: Path) -> str:
    """The text of `study.yaml` in `folder`."""
    columns = list(_usable_columns(survey))
    clinical = [f"{option}: {_yaml(value)}" for option, value in _options(survey.clinical, folder).items()]
    tasks = list(_task_lines(columns)) or ["# my_task: {column: STATUS, positive: case, negative: control}"]
    has_assays = any(assay.is_read for assay in survey.assays)
    lines = [
        "# A draft. Remove the # before a task and the predictors that you want, then run `omicsworth check`.",
        "output: results",
        "protocol: standard  # `quick` gives a first answer sooner.",
        "cohorts:",
        "  cohort:",
        f"    clinical:  # {len(survey.table.patients):,} patients",
        *_indented(3, clinical),
        "      # Only what is known when the prediction is made, and not the task's own column.",
        "      predictors: [",
        *_indented(4, _predictor_lines(columns)),
        "      ]",
        "    # Each `kind` is a guess, and sets the preprocessing.",
        "    modalities:" if has_assays else "    modalities: {}  # Remove the braces when you add an assay.",
        *_indented(3, _modality_lines(survey, folder)),
        "    # Check which value is `positive`.",
        "    tasks:",
        *_indented(3, tasks),
    ]
    return "\n".join(lines) + "\n"
