"""Features' names: which are wanted, which are bookkeeping, and how those that repeat are kept apart."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omicsworth.core.arrays import Mask
from omicsworth.errors import InputError, suggestion
from omicsworth.readers import formats
from omicsworth.readers.header import plain_name
from omicsworth.study.sources import ModalitySource

_EXCEL_DATE = r"\d{1,2}-(mar|sep|oct|dec|apr|nov|feb)\w*|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d( .*)?"
_VERSIONED = re.compile(r"\b(ENS[A-Z]*[EGPT]\d{11}|[NX][MRP]_\d+)\.\d+", re.IGNORECASE)
_KINDS_WITHOUT_MOLECULES = ("imaging", "other")


def matching(names: Sequence[str] | pa.Array, pattern: str) -> list[int]:
    """The positions of the names that match a whole pattern, in any letter case."""
    found = pc.match_substring_regex(pa.array(names, pa.string()), f"(?i)^({pattern})$")
    return np.flatnonzero(found.to_numpy(zero_copy_only=False)).tolist()


def bookkeeping(names: Sequence[str], known: formats.Format, kind: str) -> dict[int, str]:
    """The positions of the names that stand for no measurement, each with the cause."""
    array = pa.array(names, pa.string())
    patterns = list(formats.NEVER_FEATURES.items())
    if kind not in _KINDS_WITHOUT_MOLECULES:
        patterns += formats.NOT_MOLECULES.items()
    if known.bookkeeping:
        patterns.append((formats.ANNOTATION, known.bookkeeping))
    causes = {position: cause for cause, pattern in patterns for position in matching(array, pattern)}
    if known.features and (features := matching(array, known.features)):
        causes |= dict.fromkeys(sorted(set(range(len(names))).difference(features)), formats.ANNOTATION)
    return causes


def _listed(names: list[str], patterns: Sequence[str], file: str) -> Mask:
    listed = np.zeros(len(names), bool)
    for pattern in patterns:
        ends = [pattern] if pattern in names else pattern.split("..", 1)
        if "*" in pattern and pattern not in names:
            expression = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.IGNORECASE)
            positions = [index for index, name in enumerate(names) if expression.fullmatch(name)]
        elif all(end in names for end in ends):
            positions = list(range(names.index(ends[0]), names.index(ends[-1]) + 1))
        else:
            unknown = next(end for end in ends if end not in names)
            raise InputError(f'{file}: there is no feature "{unknown}". {suggestion(unknown, names[:50_000])}')
        if not positions:
            raise InputError(f'{file}: "{pattern}" matches no feature.')
        listed[positions] = True
    return listed


def wanted_features(names: list[str], source: ModalitySource, file: str) -> Mask:
    """What `columns` and `exclude_columns` leave."""
    wanted = _listed(names, source.columns, file) if source.columns else np.ones(len(names), bool)
    return wanted & ~_listed(names, source.exclude_columns, file)


class Distinct(NamedTuple):
    names: list[str]
    numbered: list[int]
    """The positions of the features that nothing but their order tells apart."""
    notes: dict[str, tuple[str, ...]]


def distinct_names(names: Sequence[str], qualifiers: Sequence[str]) -> Distinct:
    """Blank and repeated names get their qualifier, such as the Entrez id, or else their number in the file."""
    counts = Counter(names)
    awkward = []
    if len(counts) < len(names) or "" in counts:
        awkward = [index for index, name in enumerate(names) if not name or counts[name] > 1]
    distinct = list(names)
    for index in awkward:
        distinct[index] = "|".join(filter(None, (names[index] or "unnamed", qualifiers[index])))
    taken = Counter(distinct) if awkward else counts
    numbered = [index for index in awkward if taken[distinct[index]] > 1]
    seen = Counter[str]()
    for index in numbered:
        name = distinct[index]
        seen[name] += 1
        while seen[name] > 1 and f"{name}#{seen[name]}" in taken:
            seen[name] += 1
        if seen[name] > 1:
            distinct[index] = f"{name}#{seen[name]}"
    notes = {
        "features without a name": tuple(distinct[index] for index in awkward if not names[index]),
        "features that share a name": tuple(distinct[index] for index in awkward if names[index]),
        "feature names that look like Excel dates": tuple(distinct[index] for index in matching(names, _EXCEL_DATE)),
    }
    return Distinct(distinct, numbered, notes)


def places_of(names: Sequence[str], positions: Iterable[int]) -> dict[int, str]:
    """For each of these positions: its name, and how far away the nearest other names are, in either direction."""
    wanted = set(positions)
    if not wanted:
        return {}
    runs = [(name, len(list(run))) for name, run in groupby(names)]
    neighbours = ["", *(loose_name(name) for name, _ in runs), ""]
    places = {}
    position = 0
    for number, (_, length) in enumerate(runs):
        for offset in range(length):
            if position in wanted:
                sides = sorted(
                    [f"{offset + 1} from {neighbours[number]}", f"{length - offset} from {neighbours[number + 2]}"]
                )
                places[position] = ", ".join([neighbours[number + 1], *sides])
            position += 1
    return places


def loose_name(name: str) -> str:
    """What is left of a feature's name after R has handled it, or an annotation has moved to its next version."""
    return re.sub(r"^x(?=\d)", "", plain_name(_VERSIONED.sub(r"\1", normalize("NFC", name))))


class Needed:
    """The features that a saved model asks for. They are read whatever they are called, and nothing else has to be."""

    def __init__(self, features: Sequence[str] = ()) -> None:
        self.features = features
        as_written = (re.sub(r"(\|[^|]*)?(#\d+)?$", "", feature) for feature in features)
        without_number = (re.sub(r"#\d+$", "", feature) for feature in features)
        self._names = set(map(loose_name, (*features, *as_written, *without_number)))

    def __bool__(self) -> bool:
        return bool(self.features)

    def includes(self, name: str) -> bool:
        return loose_name(name or "unnamed") in self._names
