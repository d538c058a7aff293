"""Read a study file, lay it over its protocol, and refuse it with every problem listed if it is not valid."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args

import yaml
from pydantic import Field, ValidationError, model_validator

from omicsworth.errors import InputError, suggestion
from omicsworth.study.cohorts import Cohort
from omicsworth.study.fields import CLINICAL, Count, Name, Section, Text, unknown_key
from omicsworth.study.model_lists import ModelLists
from omicsworth.study.options import Protocol, Verdict

PROTOCOLS = Path(__file__).with_name("protocols")


class Cluster(Section):
    """Caps on what a job asks for. Set them to the partition's limits, or a request above them waits for ever."""

    max_memory_mb: Count = 64_000
    """Memory doubles with each retry, up to this."""
    max_minutes: Count = 1440
    """The time limit triples with each retry, up to this."""
    max_threads: Count = 6
    """A fold job gets one thread per quarter of an hour of estimated work, up to this."""


class Study(Protocol):
    """A study file. Whatever it leaves out comes from its protocol."""

    output: Annotated[str, Field(pattern="^[^{}]+$")] = "results"
    """The folder for all results, relative to the working directory."""
    seed: int = 1
    """Every random choice derives from it and from the names of the cohort, task and model."""
    protocol: Text = "standard"
    """`quick`, `standard`, `ray2014`, `polewko2021`, or a YAML file of options, relative to the study file."""
    cbioportal_url: Annotated[str, Field(pattern="^https?://")] = "https://datahub.assets.cbioportal.org"
    """Where `<study id>.tar.gz` is downloaded from."""
    title: Text | None = None
    """The report's heading. By default the cohorts' names."""
    cluster: Cluster = Cluster()
    cohorts: Annotated[dict[Name, Cohort], Field(min_length=1)]

    @model_validator(mode="after")
    def _models_can_be_fitted(self) -> Self:
        ModelLists(self)
        return self

    @model_validator(mode="after")
    def _names_refer_to_something(self) -> Self:
        known = {CLINICAL}
        for cohort in self.cohorts.values():
            known |= {word for name, assay in cohort.modalities.items() for word in (name, assay.kind)}
        words = [word for members in self.integration.sets for word in members]
        words += self.final.modalities or []
        if self.verdict.reference != Verdict().reference:
            words.append(self.verdict.reference)
        for word in words:
            if word not in known:
                raise ValueError(
                    f'"{word}" is neither the name nor the kind of a modality. {suggestion(word, sorted(known))}'
                )
        return self

    @model_validator(mode="after")
    def _cohorts_fit_together(self) -> Self:
        for name, cohort in self.cohorts.items():
            for task in cohort.tasks:
                if re.search(r"-shuffled\d+$", task):
                    raise ValueError(f'task names that end as "{task}" does are reserved for negative controls')
            if cohort.validates:
                developed = self.cohorts.get(cohort.validates)
                if developed is None or developed.validates:
                    raise ValueError(
                        f'cohort "{name}" validates "{cohort.validates}", which is not a cohort that models are '
                        "fitted on"
                    )
                for task in sorted(set(cohort.tasks) - set(developed.tasks)):
                    raise ValueError(f'cohort "{name}" has the task "{task}", which "{cohort.validates}" lacks')
        return self


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """YAML keeps the last of two equal keys, which would silently drop a task or a modality."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f'the key "{key.value}" is given twice', problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as cause:
        raise InputError(f"{path}: {cause.strerror}.") from None
    except yaml.MarkedYAMLError as cause:
        place = f", line {cause.problem_mark.line + 1}" if cause.problem_mark else ""
        raise InputError(f"{path}{place}: {cause.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it with that encoding.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values, such as `seed: 1`.")
    return content


def _merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        both_nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if both_nested else value
    return merged


def _with_protocol(
    options: Mapping[str, Any], folder: Path, default: str | None, seen: tuple[Path, ...] = ()
) -> dict[str, Any]:
    """A protocol file may itself build on another."""
    name = options.get("protocol", default)
    if name is None:
        return dict(options)
    shipped = {path.stem: path for path in sorted(PROTOCOLS.glob("*.yaml"))}
    path = shipped.get(str(name), folder / str(name))
    if not path.is_file():
        raise InputError(f'protocol: "{name}" is neither a protocol nor a file. {suggestion(str(name), shipped)}')
    if path.resolve() in seen:
        raise InputError(f"protocol: {path} builds on itself.")
    return _merged(_with_protocol(read_yaml(path), path.parent, None, (*seen, path.resolve())), options)


def sections_in(annotation: Any) -> list[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return [annotation]
    return [section for part in get_args(annotation) for section in sections_in(part)]


def _explain(error: Any) -> str:
    place = [str(part) for part in error["loc"] if not re.search(r"[\[\]]", str(part))]
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        section: type[Section] = Study
        for part in place[:-1]:
            if part in section.model_fields:
                section = next(iter(sections_in(section.model_fields[part].annotation)), section)
        message = unknown_key(section, place[-1])
    elif error["type"] == "missing":
        message = "this key is required"
    elif error["type"] in ("model_type", "dict_type"):
        message = f"keys and values are expected here, not {error['input']!r}"
    elif error["type"] != "value_error":
        message = f"{message[0].lower()}{message[1:]}, not {error['input']!r}"
    if not message.endswith((".", "?")):
        message += "."
    return f"{'.'.join(place)}: {message}" if place else message


def parse_study(options: Mapping[str, Any], path: Path) -> Study:
    """`options` are the content of the study file at `path`, perhaps with overrides from the command line."""
    try:
        return Study.model_validate(_with_protocol(options, path.parent, "standard"))
    except ValidationError as cause:
        problems = [_explain(error) for error in cause.errors()]
    except InputError as cause:
        problems = [str(cause)]
    raise InputError("\n".join(f"{path}: {problem}" for problem in problems))
