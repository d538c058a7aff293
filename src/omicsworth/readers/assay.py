"""One modality as it is stored: sorted by patient and by feature, as float32 or, for calls, int8."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from omicsworth.core.arrays import MISSING_CALL, Array, FloatMatrix, FloatVector, Mask, column_blocks
from omicsworth.core.records import Record
from omicsworth.errors import InputError, suggestion
from omicsworth.study.sources import ModalitySource

_EXCEL_DATE = re.compile(
    r"\d{1,2}-(mar|sep|oct|dec|apr|nov|feb)\w*|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d( .*)?", re.IGNORECASE
)


class AssayIndex(Record):
    """An assay without its values, which is all that defining a task on the submit host reads."""

    file: str
    patients: tuple[str, ...]
    features: tuple[str, ...]
    missing_shares: FloatVector
    n_bytes: int
    notes: dict[str, tuple[str, ...]]
    """The samples and features that were set aside or renamed, by cause."""


class Assay(Record):
    file: str
    patients: tuple[str, ...]
    features: tuple[str, ...]
    values: Array
    set_aside: dict[str, str]
    """The samples that are not used, each with the reason."""
    notes: dict[str, tuple[str, ...]]
    """What else was dropped or renamed, by cause."""

    def index(self) -> AssayIndex:
        reasons = sorted(set(self.set_aside.values()))
        samples = {
            f"samples set aside as {reason}": tuple(label for label, own in self.set_aside.items() if own == reason)
            for reason in reasons
        }
        missing = np.zeros(len(self.patients))
        for block in column_blocks(*self.values.shape):
            own = self.values[:, block]
            missing += np.count_nonzero(own == MISSING_CALL if own.dtype == np.int8 else np.isnan(own), axis=1)
        shares = missing / max(len(self.features), 1)
        return AssayIndex(self.file, self.patients, self.features, shares, self.values.nbytes, samples | self.notes)


def compact(values: FloatMatrix) -> Array:
    """Float32 values as int8, if nothing is lost by it."""
    if np.any(np.floor(values[0]) < values[0]):
        return values
    missing = np.isnan(values)
    calls = np.where(missing, MISSING_CALL, values.clip(-127, 127)).astype(np.int8)
    return calls if np.all(missing | (calls == values) & (calls != MISSING_CALL)) else values


def distinct_names(names: Sequence[str], annotations: Sequence[str]) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """Blank and repeated names get their annotation, such as the Entrez id, or else their number in the file."""
    counts, seen, distinct = Counter(names), Counter[str](), []
    for name, annotation in zip(names, annotations, strict=True):
        own = (
            f"{name or 'unnamed'}|{annotation}" if annotation and (counts[name] > 1 or not name) else name or "unnamed"
        )
        seen[own] += 1
        while seen[own] > 1 and f"{own}#{seen[own]}" in counts:
            seen[own] += 1
        distinct.append(own if seen[own] == 1 else f"{own}#{seen[own]}")
    pairs = list(zip(names, distinct, strict=True))
    return distinct, {
        "features without a name": tuple(own for name, own in pairs if not name),
        "features that share a name": tuple(own for name, own in pairs if name and counts[name] > 1),
        "feature names that look like Excel dates": tuple(own for name, own in pairs if _EXCEL_DATE.fullmatch(name)),
    }


def _matching(names: list[str], patterns: Sequence[str], path: Path) -> Mask:
    matched = np.zeros(len(names), bool)
    for pattern in patterns:
        ends = [pattern] if pattern in names else pattern.split("..", 1)
        if "*" in pattern and pattern not in names:
            expression = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.IGNORECASE)
            own = [index for index, name in enumerate(names) if expression.fullmatch(name)]
        elif all(end in names for end in ends):
            own = list(range(names.index(ends[0]), names.index(ends[-1]) + 1))
        else:
            unknown = next(end for end in ends if end not in names)
            raise InputError(f'{path}: there is no feature "{unknown}". {suggestion(unknown, names[:50_000])}')
        if not own:
            raise InputError(f'{path}: "{pattern}" matches no feature.')
        matched[own] = True
    return matched


def wanted_features(names: list[str], source: ModalitySource, path: Path) -> Mask:
    wanted = _matching(names, source.columns, path) if source.columns else np.ones(len(names), bool)
    return wanted & ~_matching(names, source.exclude_columns, path)
