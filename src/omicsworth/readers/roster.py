"""Match the ids in any file to the cohort's patients, and choose one sample for each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from omicsworth.errors import InputError, listing

_BARCODE = re.compile(r"(tcga[-._]\w\w[-._]\w{4})[-._](\d\d)[a-z]?([-._].*)?", re.IGNORECASE)
_TYPE_WORDS = {
    "model": "cell line|cellline|xenograft|organoid",
    "normal": "normal|benign",
    "metastasis": "metasta",
    "recurrence": "recurr",
}
_TYPE_CODES = {
    1: "primary",
    3: "primary",
    5: "primary",
    9: "primary",
    2: "recurrence",
    4: "recurrence",
    6: "metastasis",
    7: "metastasis",
}


class Sample(NamedTuple):
    patient: str
    type: str


def from_barcode(label: str) -> Sample | None:
    """A TCGA sample or aliquot barcode names its patient and its type."""
    if not (found := _BARCODE.fullmatch(label)):
        return None
    return Sample(found[1], _TYPE_CODES.get(int(found[2]), "normal" if 10 <= int(found[2]) < 20 else "model"))


def sample_type(label: str, description: str) -> str:
    """A sample that nothing describes otherwise is primary."""
    for name, words in _TYPE_WORDS.items():
        if re.search(words, description, re.IGNORECASE):
            return name
    barcode = from_barcode(label)
    return barcode.type if barcode else "primary"


def loose_id(label: str) -> str:
    """What is left of an id after a spreadsheet or R has handled it."""
    label = label.strip().casefold()
    if number := re.fullmatch(r"x?0*(\d+)(\.0)?", label):
        return number[1]
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", label))


class Ids:
    """Known ids. An exact match comes first, so ids that differ only in spelling stay apart."""

    def __init__(self, known: Iterable[str]) -> None:
        self._exact, self._loose = set(known), defaultdict(list)
        for own in sorted(self._exact):
            self._loose[loose_id(own)].append(own)

    def candidates(self, label: str) -> list[str]:
        return [label] if label in self._exact else self._loose.get(loose_id(label), [])

    def match(self, labels: Iterable[str], path: Path) -> dict[str, str]:
        """The known id of each label that has one. Two labels never get the same."""
        claims = defaultdict(list)
        for label in dict.fromkeys(labels):
            found = self.candidates(label)
            if len(found) > 1:
                raise InputError(
                    f'{path}: "{label}" could be any of {listing(found)}. Spell it as the clinical table does.'
                )
            for own in found:
                claims[own].append(label)
        for own, claimants in claims.items():
            if len(claimants) > 1 and own not in claimants:
                raise InputError(
                    f'{path}: {listing(claimants)} would all be "{own}". Spell them as the clinical table does.'
                )
        return {own if own in claimants else claimants[0]: own for own, claimants in claims.items()}


class Chosen(NamedTuple):
    labels: dict[str, str]
    """Each patient's label."""
    set_aside: dict[str, str]
    """The other labels, each with the reason."""


class Roster:
    def __init__(self, patients: Iterable[str], samples: Mapping[str, Sample], types: Sequence[str]) -> None:
        self._types = types
        # Files often give a sample the patient's own id. Then the sample table knows its type.
        self._samples = {patient: Sample(patient, types[0]) for patient in patients} | dict(samples)
        self._ids = Ids(self._samples)

    def knows(self, label: str) -> bool:
        barcode = from_barcode(label)
        return bool(self._ids.candidates(label) or (barcode and self._ids.candidates(barcode.patient)))

    def choose(self, labels: Iterable[str], path: Path) -> Chosen:
        """Of a patient's samples, take the most preferred type, and of those the id that sorts first."""
        labels = sorted(set(labels), key=lambda label: (loose_id(label), label))
        samples = {label: self._samples[known] for label, known in self._ids.match(labels, path).items()}
        for label in labels:
            if label not in samples and (barcode := from_barcode(label)):
                for known in self._ids.candidates(barcode.patient)[:1]:
                    samples[label] = Sample(self._samples[known].patient, barcode.type)
        chosen = Chosen({}, {label: "not in the clinical table" for label in labels if label not in samples})
        for wanted in self._types:
            for label in labels:
                if label in samples and samples[label].type == wanted:
                    if samples[label].patient in chosen.labels:
                        chosen.set_aside[label] = "a further sample of the same patient"
                    else:
                        chosen.labels[samples[label].patient] = label
        unwanted = {label: f"a {own.type} sample" for label, own in samples.items() if own.type not in self._types}
        return Chosen(chosen.labels, chosen.set_aside | unwanted)


def in_patient_order(patients: Iterable[str]) -> list[str]:
    return sorted(patients, key=lambda patient: (loose_id(patient), patient))
