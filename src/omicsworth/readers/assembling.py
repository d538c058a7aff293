"""From a scanned table to an assay: choose its samples and features, and settle what its cells mean."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from omicsworth.core.arrays import MISSING_CALL, Array, IndexArray, Mask, as_floats, column_blocks
from omicsworth.errors import InputError
from omicsworth.readers import codes, feature_names, formats
from omicsworth.readers.assay import Assay, AssayReading
from omicsworth.readers.cbioportal import GenePanels
from omicsworth.readers.cells import is_number
from omicsworth.readers.feature_names import Needed
from omicsworth.readers.gene_panels import blank_untested
from omicsworth.readers.identifying import Naming
from omicsworth.readers.meaning import Meaning
from omicsworth.readers.roster import Assigned
from omicsworth.readers.scan import Scan
from omicsworth.readers.spool import compact
from omicsworth.study.sources import ModalitySource

INFERRED = "reading options that were inferred"
KEPT_OPTIONS = {"id", "samples", "sample_id", "feature", "value", "layer", "sheet", "member", "missing", "zero"}
"""The options that a saved model keeps, to read new patients' files with."""


class Request(NamedTuple):
    """What is to be read from a table."""

    source: ModalitySource
    id_names: Sequence[str] = ()
    """What the clinical table calls its id columns."""
    needed: Needed = Needed()
    panels: GenePanels | None = None
    applied: Mapping[str, str] = MappingProxyType({})
    """Options that opening the table has seen to, and that `source` therefore lacks."""


class Features(NamedTuple):
    positions: dict[str, int]
    """By distinct name, sorted."""
    places: dict[str, str]
    notes: dict[str, list[str]]


def _sample_positions(scan: Scan, labels: Sequence[str]) -> IndexArray:
    """Where each of these labels is. One that appears twice must have the same values both times."""
    positions = defaultdict(list)
    for position, label in enumerate(scan.labels):
        positions[label].append(position)
    values_at = scan.values.row if scan.patients_in_rows else scan.values.column
    for label in labels:
        first, *others = positions[label]
        if any(not np.array_equal(values_at(first), values_at(other), equal_nan=True) for other in others):
            raise InputError(
                f'{scan.file}: "{label}" appears {len(others) + 1} times with different values. If these are samples '
                "of one patient, give each its own id. If the table has a row per measurement, name its columns with "
                "`feature` and `value`."
            )
    return np.array([positions[label][0] for label in labels])


def _non_features(scan: Scan, names: list[str], wanted: Mask, request: Request) -> dict[int, str]:
    """The positions of what is no feature, each with the cause. Text among a feature's numbers is refused."""
    source = request.source
    causes = feature_names.bookkeeping(names, scan.format, source.kind) | scan.flagged
    id_names = set(request.id_names)
    causes |= {index: formats.ANNOTATION for index, name in enumerate(names) if name in id_names}
    # What the study or a saved model asks for by name is a feature, whatever it is called.
    causes = {index: cause for index, cause in causes.items() if names[index] not in source.columns}
    is_used = wanted
    if request.needed:
        is_used = wanted & np.array(list(map(request.needed.includes, names)), bool)
        failed_calls = scan.flagged if scan.format is formats.VCF else {}
        causes = {index: cause for index, cause in causes.items() if not is_used[index]} | failed_calls
    for index, place in scan.first_text.items():
        if scan.has_numbers[index] and is_used[index] and index not in causes:
            expected = "neither a variant nor wild type" if source.kind == "mutation" else "not a number"
            raise InputError(
                f"{scan.file}, {place} is {expected}. Correct it, list it under `missing` or `zero`, or list "
                f'"{scan.names[index]}" in `exclude_columns`.'
            )
        causes.setdefault(index, formats.ANNOTATION)
    return causes


def _choose_features(scan: Scan, request: Request) -> Features:
    names = ["" if name in ("NA", "NaN") else normalize("NFC", name) for name in scan.names]
    if scan.has_only_wanted:
        wanted = np.ones(len(names), bool)
    else:
        wanted = feature_names.wanted_features(scan.names, request.source, scan.file)
    causes = _non_features(scan, names, wanted, request)
    # What has neither a name nor a number is an empty row or column.
    wanted &= scan.has_numbers | np.array(list(map(bool, names)), bool)
    notes = defaultdict(list)
    for index in sorted(causes):
        if wanted[index]:
            notes[causes[index]].append(scan.names[index])
    wanted[list(causes)] = False
    if not (wanted & scan.has_numbers).any():
        example = f" For example, {next(iter(scan.first_text.values()))}." if scan.first_text else ""
        raise InputError(f"{scan.file} has no feature with numbers.{example}")
    positions = np.flatnonzero(wanted).tolist()
    kept_names = [names[index] for index in positions]
    distinct = feature_names.distinct_names(kept_names, [scan.qualifiers[index] for index in positions])
    places = feature_names.places_of(kept_names, distinct.numbered)
    return Features(
        positions=dict(sorted(zip(distinct.names, positions, strict=True))),
        places={distinct.names[index]: place for index, place in places.items()},
        notes=notes | {cause: list(found) for cause, found in distinct.notes.items()},
    )


def _missing_codes(scan: Scan, source: ModalitySource, template: str) -> list[str] | None:
    if source.missing is not None:
        return source.missing
    is_count = formats.fits(".*(count|peptides).*", template)
    return ["0"] if scan.format.zero_is_missing and not is_count else None


def _without_codes(values: Array, missing: Sequence[str]) -> Array:
    numbers = np.array([float(code.replace(",", ".")) for code in missing if is_number(code)], np.float32)
    if not len(numbers):
        return values
    for block in column_blocks(*values.shape):
        part = values[:, block]
        part[np.isin(part, numbers)] = MISSING_CALL if values.dtype == np.int8 else np.nan
    if values.dtype == np.int8:
        return values
    # Calls that were coded with 999 are calls again.
    return np.asfortranarray(compact(values))


def _ranges(values: Array) -> tuple[Array, Array]:
    """Each feature's lowest and highest value. NaN if it has none."""
    lowest = []
    highest = []
    for block in column_blocks(*values.shape):
        part = as_floats(values[:, block], np.float32) if values.dtype == np.int8 else values[:, block]
        lowest.append(np.fmin.reduce(part, axis=0))
        highest.append(np.fmax.reduce(part, axis=0))
    return np.concatenate(lowest), np.concatenate(highest)


def _plain_codes_in(values: Array, suspects: Array) -> tuple[dict[float, int], float, float]:
    """How often each plain code occurs among these values, and the lowest and highest of the others."""
    counts = Counter[float]()
    others = []
    for block in column_blocks(*values.shape):
        part = as_floats(values[:, block], np.float32).ravel(order="K")
        is_suspect = np.isin(part, suspects)
        found, n_found = np.unique(part[is_suspect], return_counts=True)
        counts.update({round(code, 2): count for code, count in zip(found.tolist(), n_found.tolist(), strict=True)})
        if len(rest := part[~is_suspect & np.isfinite(part)]):
            others += [float(rest.min()), float(rest.max())]
    lowest = min(others, default=0)
    highest = max(others, default=0)
    repeated = {code: count for code, count in counts.items() if count > 1 or (code < 0 and values.shape[1] > 1)}
    plain = codes.plain_codes(repeated, lowest, highest) if lowest < highest else []
    return {code: counts[code] for code in plain}, lowest, highest


def _refuse_plain_codes(values: Array, lowest: Array, highest: Array, names: Sequence[str], file: str) -> None:
    """A code may stand out from the whole matrix or, where features differ in their units, from its own feature."""
    # A copy number of -1 is a loss, a count may well be 99, and a log may have a floor of -9.
    suspects = np.array([code for code in codes.CODES if code < -1 or code > 100], np.float32)
    large = suspects[np.abs(suspects) > 10]
    columns = np.flatnonzero(np.isin(lowest, large) | np.isin(highest, large))[:1000].tolist()
    searches = [(f"{file}, {names[column]}", values[:, [column]], large) for column in columns]
    if np.isin([np.nanmin(lowest), np.nanmax(highest)], suspects).any():
        searches.insert(0, (file, values, suspects))
    for place, part, wanted in searches:
        counts, low, high = _plain_codes_in(part, wanted)
        if counts:
            listed = codes.as_list(list(counts))
            raise InputError(
                f"{place}: {sum(counts.values())} cells hold {listed}, but all others lie from {low:g} to {high:g}. "
                f"If that means missing, set `missing: {listed}`. If it is real, set `missing: []`."
            )


def _refuse_coded_calls(values: Array, kind: str, file: str) -> None:
    """Tools write -1, 9 or 99 for a genotype that was not called."""
    if kind not in ("genotype", "mutation") or values.dtype != np.int8:
        return
    others = set()
    for block in column_blocks(*values.shape):
        part = values[:, block]
        others.update(part[(part.view(np.uint8) > 2) & (part != MISSING_CALL)].tolist())
    if others in ({-1}, {9}, {99}):
        [code] = others
        raise InputError(
            f"{file} has {code} among its calls. If that means no call, set `missing: {code}`; if not, `missing: []`."
        )


def _check_values(values: Array, names: Sequence[str], request: Request, file: str) -> None:
    lowest, highest = _ranges(values)
    source = request.source
    if source.missing is None and not np.isnan(lowest).all():
        _refuse_coded_calls(values, source.kind, file)
        _refuse_plain_codes(values, lowest, highest, names, file)
    if not request.needed and len(values) > 1 and not (lowest < highest).any():
        raise InputError(
            f"{file}: no feature differs between its {len(values)} samples, so it can predict nothing. Check that "
            'these are the measurements. If blanks stand for 0, set `zero: ""`.'
        )


def assemble_assay(scan: Scan, naming: Naming, assigned: Assigned, meaning: Meaning, request: Request) -> Assay:
    source = request.source
    features = _choose_features(scan, request)
    labels = list(assigned.owners)
    owners = list(assigned.owners.values())
    samples = _sample_positions(scan, labels)
    positions = np.array(list(features.positions.values()))
    if scan.patients_in_rows:
        values = scan.values.take(samples, positions, transposed=False)
    else:
        values = scan.values.take(positions, samples, transposed=True)
    zero = meaning.settle(values)
    missing = _missing_codes(scan, source, naming.template)
    values = _without_codes(values, missing or [])
    notes = features.notes
    for cause, found in scan.notes.items():
        notes[cause] = notes.get(cause, []) + found
    has_untested = False
    if request.panels:
        ids = [(label, owner.sample) for label, owner in assigned.owners.items()]
        genes = [scan.names[position] for position in positions.tolist()]
        of_panels = blank_untested(values, ids, genes, request.panels)
        has_untested = any(of_panels.values())
        notes |= of_panels
    _check_values(values, list(features.positions), request, scan.file)
    inferred = {"samples": naming.template, "sample_id": naming.id_column, "missing": missing, "zero": zero}
    for option, value in inferred.items():
        if value and getattr(source, option) is None:
            notes.setdefault(INFERRED, []).append(f"{option}: {json.dumps(value)}")
    options = source.model_dump(include=KEPT_OPTIONS, exclude_none=True) | dict(request.applied)
    options |= {option: value for option, value in inferred.items() if value not in (None, "")}
    return Assay(
        file=scan.file,
        patients=tuple(owner.patient for owner in owners),
        features=tuple(features.positions),
        values=values,
        set_aside=assigned.set_aside,
        notes={cause: tuple(found) for cause, found in notes.items() if found},
        samples=tuple(owner.sample for owner in owners),
        aliases=tuple(owner.alias for owner in owners),
        reading=AssayReading(
            options=json.dumps(options, sort_keys=True),
            places=features.places,
            unlisted_is_zero=source.kind == "microbiome" or (scan.format is formats.MAF and not has_untested),
        ),
    )
