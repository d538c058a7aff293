"""Match the ids in any file to the cohort's patients and samples."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers.header import find_column
from omicsworth.readers.sample_types import Barcode, from_barcode

UNKNOWN = "not in the clinical table"
FURTHER = "a further sample of the same patient"
_NUMBERED = re.compile(r"x?0*(\d+)(\.0)?")
_PUNCTUATION = re.compile(r"[\W_]")


class Sample(NamedTuple):
    patient: str
    type: str


class Owner(NamedTuple):
    """Whose values a label stands for. `sample` is empty where the label names only the patient."""

    patient: str
    sample: str
    type: str
    alias: str = ""
    """The id as another clinical column has it, which ties the label to that column's row."""


OtherIds = Mapping[str, Mapping[str, str]]
"""By clinical column: the sample or patient that each of its values belongs to."""


def loose_id(label: str) -> str:
    """What is left of an id after a spreadsheet or R has handled it."""
    label = normalize("NFC", label).strip().casefold()
    if number := _NUMBERED.fullmatch(label):
        return number[1]
    if label[:1] == "x" and label[1:2].isdigit():
        label = label[1:]
    return _PUNCTUATION.sub(".", label)


def id_order(label: str) -> tuple[str, str]:
    """Sorts ids alike however they are spelled."""
    return loose_id(label), label


def in_patient_order(patients: Iterable[str]) -> list[str]:
    return sorted(patients, key=id_order)


class Ids:
    """Known ids. An exact match comes first, so ids that differ only in spelling stay apart."""

    def __init__(self, known: Iterable[str]) -> None:
        self._exact = set(known)
        self._loose = defaultdict(list)
        for label in sorted(self._exact):
            self._loose[loose_id(label)].append(label)

    def candidates(self, label: str) -> list[str]:
        return [label] if label in self._exact else self._loose.get(loose_id(label), [])

    def match(self, labels: Iterable[str], file: Path | str) -> dict[str, str]:
        """The known id of each label that has one. Two labels never get the same."""
        claims = defaultdict(list)
        for label in dict.fromkeys(labels):
            found = self.candidates(label)
            if len(found) > 1:
                raise InputError(
                    f'{file}: "{label}" could be any of {listing(found)}. Spell it as the clinical table does.'
                )
            if found:
                claims[found[0]].append(label)
        matched = {}
        for known, claimants in claims.items():
            if known in claimants:
                matched[known] = known
            elif len(claimants) == 1:
                matched[claimants[0]] = known
            else:
                raise InputError(
                    f'{file}: {listing(claimants)} would all be "{known}". Spell them as the clinical table does.'
                )
        return matched


class Assigned(NamedTuple):
    owners: dict[str, Owner]
    """The labels to keep, in the order of patients and then of preference."""
    set_aside: dict[str, str]
    """The other labels, each with the reason."""


class Roster:
    """The patients and samples of a cohort. With `admits_new`, an unknown id is a further patient."""

    def __init__(
        self,
        patients: Iterable[str],
        samples: Mapping[str, Sample],
        types: Sequence[str],
        other_ids: Callable[[], OtherIds] = dict,
        admits_new: bool = False,
    ) -> None:
        self.types = list(types)
        self.admits_new = admits_new
        self._find_other_ids = other_ids
        # Files often give a sample the patient's own id. Then the sample table knows its type.
        self._owners = {patient: Owner(patient, "", types[0]) for patient in patients}
        self._owners |= {label: Owner(sample.patient, label, sample.type) for label, sample in samples.items()}
        self._ids = Ids(self._owners)

    @cached_property
    def other_ids(self) -> OtherIds:
        return self._find_other_ids()

    def through(self, column: str) -> "Roster":
        """The same cohort, known by the ids in another clinical column."""
        names = list(self.other_ids)
        if (index := find_column(column, names)) is None:
            raise InputError(
                f'The clinical table has no column "{column}" in which each id belongs to one patient or sample. '
                f"{suggestion(column, names)}"
            )
        renamed = Roster((), {}, self.types)
        renamed._owners = {
            label: self._owners[known]._replace(alias=label) for label, known in self.other_ids[names[index]].items()
        }
        renamed._ids = Ids(renamed._owners)
        return renamed

    @cached_property
    def _barcoded(self) -> dict[str, Owner]:
        """The listed samples that have barcodes, by their type code, and by their type code and vial."""
        listed: dict[str, Owner] = {}
        for label in in_patient_order(self._owners):
            if barcode := from_barcode(label):
                listed.setdefault(loose_id(barcode.sample), self._owners[label])
                listed.setdefault(loose_id(barcode.sample + barcode.vial), self._owners[label])
        return listed

    def _of_barcode(self, barcode: Barcode) -> Owner | None:
        for key in (barcode.sample + barcode.vial, barcode.sample):
            if listed := self._barcoded.get(loose_id(key)):
                return listed
        if known := self._ids.candidates(barcode.patient):
            return Owner(self._owners[known[0]].patient, f"{known[0]}-{barcode.sample[-2:]}", barcode.type)
        return None

    def owner(self, label: str) -> Owner | None:
        if known := self._ids.candidates(label):
            return self._owners[known[0]]
        barcode = from_barcode(label)
        return self._of_barcode(barcode) if barcode else None

    def knows(self, label: str) -> bool:
        return self.owner(label) is not None

    def _new_owner(self, label: str) -> Owner:
        if barcode := from_barcode(label):
            return Owner(barcode.patient, barcode.sample, barcode.type)
        return Owner(label, "", self.types[0])

    def assign(self, ids: Mapping[str, str], file: str) -> Assigned:
        """Keeps every sample of a wanted type, since which one a patient gives depends on the task.

        `ids` has the id within each of a file's labels. Of a sample's aliquots, the one from the listed vial is kept,
        or else the one that sorts first.
        """
        matched = self._ids.match(ids.values(), file)
        first_labels: dict[Owner, str] = {}
        set_aside = {}

        def is_another_vial(label: str) -> bool:
            barcode = from_barcode(ids[label])
            return barcode is not None and loose_id(barcode.sample + barcode.vial) not in self._barcoded

        for label in sorted(in_patient_order(ids), key=is_another_vial):
            barcode = from_barcode(ids[label])
            owner = self._of_barcode(barcode) if barcode else None
            if ids[label] in matched:
                owner = self._owners[matched[ids[label]]]
            if owner is None and self.admits_new and ids[label]:
                owner = self._new_owner(ids[label])
            if owner is None:
                set_aside[label] = UNKNOWN
            elif owner.type not in self.types:
                set_aside[label] = f"a {owner.type} sample"
            elif owner not in first_labels:
                first_labels[owner] = label
            elif barcode:
                set_aside[label] = FURTHER
            else:
                raise InputError(
                    f'{file}: "{first_labels[owner]}" and "{label}" both belong to "{owner.sample or owner.patient}". '
                    "Choose one with `samples`, or list both as samples in the clinical table, under its `sample_id`."
                )

        def preference(owner: Owner) -> tuple[object, ...]:
            return id_order(owner.patient), self.types.index(owner.type), id_order(owner.sample), owner.alias

        return Assigned({first_labels[owner]: owner for owner in sorted(first_labels, key=preference)}, set_aside)
