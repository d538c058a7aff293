"""Choose each patient's sample once, after `where`, for the clinical files and every assay alike.

Of the samples that pass, a patient gives the one that the most assays measured, then the most preferred type, then
the id that sorts first. An assay that lacks it lacks the patient, unless it numbers its samples in its own way.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from omicsworth.cohort.findings import Finding
from omicsworth.cohort.labelling import matches
from omicsworth.core.arrays import IndexArray
from omicsworth.errors import Problems, listing
from omicsworth.readers.assay import Assay, AssayIndex
from omicsworth.readers.clinical import ClinicalFile, ClinicalTable, Column
from omicsworth.readers.clinical_file import rows_of_samples
from omicsworth.readers.roster import id_order
from omicsworth.readers.sample_types import from_barcode
from omicsworth.study.fields import Matcher

ABSENT = -1
Filters = Sequence[tuple[str, Matcher]]


class Units(NamedTuple):
    """What a task can analyse: patients or, where they are the unit, samples."""

    table: ClinicalTable
    """Its `patients` are the units, and its columns have a cell for each."""
    owners: tuple[str, ...]
    """Each unit's patient."""
    types: tuple[str, ...]
    rows: dict[str, IndexArray]
    """Each unit's row in each assay, or `ABSENT`."""
    unfit: dict[str, str]
    """The units that have no sample of a wanted type or do not match `where`, each with the reason."""
    ties: dict[int, list[str]]
    """By unit, where nothing but their ids decided between samples that the same assays measured: the
    clinical columns in which they differ."""

    def arbitrary_choice(self, used: Iterable[int]) -> Finding | None:
        """A warning, if any of these units had such a tie."""
        ties = [self.ties[unit] for unit in used if unit in self.ties]
        if not ties:
            return None
        differing = Counter(name for names in ties for name in names)
        advice = "Choose with `where`."
        if differing:
            advice = f"The samples differ in {listing((name for name, _ in differing.most_common()), 3)}. {advice}"
        fact = f"{len(ties):,} patients have several samples that fit, and gave the one whose id sorts first."
        return Finding(fact=fact, advice=advice)


class _Unit(NamedTuple):
    name: str
    patient: str
    samples: list[str]
    """The chosen sample, and then those that may stand in for it. Empty if the patient has none."""


class SampleChoice:
    """With `keep_unmatched`, a patient with no row that matches a filter keeps all, as in scoring new patients."""

    def __init__(
        self,
        table: ClinicalTable,
        assays: Mapping[str, Assay | AssayIndex],
        filters: Filters = (),
        keep_unmatched: bool = False,
    ) -> None:
        self._table = table
        self._keep_unmatched = keep_unmatched
        self._assay_rows: dict[str, dict[tuple[str, str], int]] = {name: {} for name in assays}
        self._aliased_rows: dict[str, dict[str, int]] = defaultdict(dict)
        for name, assay in assays.items():
            for row, (patient, sample, alias) in enumerate(
                zip(assay.patients, assay.samples, assay.aliases, strict=True)
            ):
                if alias and not sample:
                    self._aliased_rows[name][alias] = row
                else:
                    self._assay_rows[name].setdefault((patient, sample), row)
        self._alias_columns = {
            name: json.loads(assays[name].reading.options)["sample_id"] for name in self._aliased_rows
        }
        self._measured = {name: set(assay.samples) - {""} for name, assay in assays.items()}
        self._types = {sample: kind for sample, (_, kind) in table.samples.items()}
        self._candidates: dict[str, set[str]] = defaultdict(set)
        for sample, (patient, kind) in table.samples.items():
            if kind in table.sample_types:
                self._candidates[patient].add(sample)
        # A barcode names its patient and its type without a sample table.
        for patient, sample in (key for rows in self._assay_rows.values() for key in rows):
            if sample not in table.samples and (barcode := from_barcode(sample)):
                self._types[sample] = barcode.type
                self._candidates[patient].add(sample)
        self._unfit = dict.fromkeys(table.without_sample, f"no {' or '.join(table.sample_types)} sample")
        self._rows = [self._of_candidates(file, range(len(file.patients))) for file in table.files]
        problems = Problems()
        for name, matcher in filters:
            with problems.collect():
                self._filter(name, matcher)
        problems.raise_any()
        self._grouped = [rows_of_samples(file, rows) for file, rows in zip(table.files, self._rows, strict=True)]

    @property
    def has_several_samples(self) -> bool:
        return any(len(samples) > 1 for samples in self._candidates.values())

    @property
    def unused_types(self) -> list[str]:
        """The types of the listed samples that `sample_types` leaves out."""
        return sorted(set(self._types.values()).difference(self._table.sample_types))

    def _of_candidates(self, file: ClinicalFile, rows: Iterable[int]) -> list[int]:
        return [
            row for row in rows if not file.samples[row] or file.samples[row] in self._candidates[file.patients[row]]
        ]

    def _filter_file(self, number: int, column: Column, matcher: Matcher) -> set[str]:
        """Narrows the rows and the samples of the patients who match in this file, and returns those patients."""
        is_match = matches(column, matcher)
        values = column.values()
        matched = set()
        dropped: set[int] = set()
        for patient, by_sample in rows_of_samples(self._table.files[number], self._rows[number]).items():
            passing = {sample for sample, rows in by_sample.items() if is_match[rows].any()}
            if not passing:
                continue
            matched.add(patient)
            # Blank rows go with their sample's or patient's other rows, unless one of those does not match.
            failing = {
                sample for sample, rows in by_sample.items() if any(values[row] and not is_match[row] for row in rows)
            }
            dropped.update(row for sample in failing for row in by_sample[sample] if not is_match[row])
            if "" in passing:
                self._candidates[patient] -= failing - passing
            else:
                self._candidates[patient] &= passing
        self._rows[number] = [row for row in self._rows[number] if row not in dropped]
        return matched

    def _filter(self, name: str, matcher: Matcher) -> None:
        matched: set[str] = set()
        for number, column in self._table.occurrences(name):
            matched |= self._filter_file(number, column, matcher)
        for patient in self._table.patients:
            if patient not in matched:
                self._unfit.setdefault(patient, f"{name} does not match `where`")
        files = zip(self._table.files, self._rows, strict=True)
        self._rows = [self._of_candidates(file, rows) for file, rows in files]

    def _ranked(self, patient: str) -> list[str]:
        return sorted(self._candidates[patient], key=lambda sample: (*self._merit(sample), id_order(sample)))

    def _merit(self, sample: str) -> tuple[int, int]:
        n_assays = sum(sample in samples for samples in self._measured.values())
        return -n_assays, self._table.sample_types.index(self._types[sample])

    def _description(self, patient: str, sample: str) -> dict[str, str]:
        """What the clinical files say of one sample."""
        return {
            column.name: column.cells[rows[0]]
            for file, grouped in zip(self._table.files, self._grouped, strict=True)
            if (rows := grouped.get(patient, {}).get(sample))
            for column in file.columns
        }

    def _differences(self, patient: str, sample: str, other: str) -> list[str]:
        first = self._description(patient, sample)
        second = self._description(patient, other)
        return [name for name in first if first[name] != second.get(name, first[name]) and first[name] != sample]

    def _patient_unit(self, patient: str) -> _Unit:
        ranked = self._ranked(patient)
        if len(ranked) < 2:
            return _Unit(patient, patient, ranked)
        chosen, *others = ranked
        alike = [sample for sample in others if self._types[sample] == self._types[chosen]]
        alike.sort(key=lambda sample: len(self._differences(patient, chosen, sample)))
        return _Unit(patient, patient, [chosen, *alike])

    def _assay_row(self, name: str, unit: _Unit, apart: set[str]) -> int:
        """`apart` are the assays that share no sample id with this one."""
        rows = self._assay_rows[name]
        usable = [*unit.samples[:1], ""]
        if unit.samples and all(other in apart for other, held in self._measured.items() if unit.samples[0] in held):
            usable += unit.samples[1:]
        return next((rows[unit.patient, sample] for sample in usable if (unit.patient, sample) in rows), ABSENT)

    def _file_rows(self, number: int, units: Sequence[_Unit]) -> tuple[tuple[int, ...], ...]:
        listed = set(self._table.files[number].samples)
        has_own_ids = not any(unit.samples[0] in listed for unit in units if unit.samples)

        def rows_of(unit: _Unit) -> tuple[int, ...]:
            by_sample = self._grouped[number].get(unit.patient, {})
            usable = unit.samples if has_own_ids else unit.samples[:1]
            rows = next((by_sample[sample] for sample in usable if sample in by_sample), [])
            return (*by_sample.get("", []), *rows)

        return tuple(map(rows_of, units))

    def _ties(self, units: Sequence[_Unit]) -> dict[int, list[str]]:
        def assays_of(sample: str) -> list[bool]:
            return [sample in samples for samples in self._measured.values()]

        ties = {}
        for number, unit in enumerate(units):
            rivals = [sample for sample in unit.samples[1:] if assays_of(sample) == assays_of(unit.samples[0])]
            if rivals:
                ties[number] = self._differences(unit.patient, unit.samples[0], rivals[0])
        return ties

    def _units(self, units: Sequence[_Unit]) -> Units:
        file_rows = tuple(self._file_rows(number, units) for number in range(len(self._table.files)))
        table = replace(self._table, patients=tuple(unit.name for unit in units), rows=file_rows)
        rows = {}
        for name, samples in self._measured.items():
            apart = {other for other, held in self._measured.items() if samples.isdisjoint(held)}
            rows[name] = np.array([self._assay_row(name, unit, apart) for unit in units], int)
        # An id that no sample goes with belongs to its clinical row, and counts only if that row was chosen.
        for name, row_of in self._aliased_rows.items():
            lacking = (rows[name] == ABSENT) & np.array([unit.patient not in self._unfit for unit in units])
            aliases = table.column(self._alias_columns[name], lacking).cells
            rows[name] = np.where(rows[name] == ABSENT, [row_of.get(alias, ABSENT) for alias in aliases], rows[name])
        return Units(
            table=table,
            owners=tuple(unit.patient for unit in units),
            types=tuple(self._types[unit.samples[0]] if unit.samples else "" for unit in units),
            rows=rows,
            unfit=self._unfit,
            ties=self._ties(units),
        )

    def by_patient(self) -> Units:
        return self._units(list(map(self._patient_unit, self._table.patients)))

    def by_sample(self) -> Units:
        """A patient without a usable sample stays as one unit. Without a column SAMPLE_TYPE, the table gains one."""
        units = []
        for patient in self._table.patients:
            is_dropped = patient in self._unfit and not self._keep_unmatched
            samples = [] if is_dropped else sorted(self._candidates[patient], key=id_order)
            units += [_Unit(sample, patient, [sample]) for sample in samples] or [_Unit(patient, patient, [])]
        found = self._units(units)
        if found.table.has("SAMPLE_TYPE"):
            return found
        column = Column(file=found.table.place, name="SAMPLE_TYPE", mark=".", cells=found.types)
        types = ClinicalFile(columns=(column,), patients=found.owners, samples=found.table.patients)
        rows = tuple((row,) for row in range(len(units)))
        return found._replace(
            table=replace(found.table, files=(*found.table.files, types), rows=(*found.table.rows, rows))
        )
