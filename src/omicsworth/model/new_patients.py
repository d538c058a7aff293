"""Read new patients' files and data frames as a saved model's training data were read."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from omicsworth.cohort.sample_choice import SampleChoice, Units
from omicsworth.cohort.task_data import ClinicalReading
from omicsworth.errors import InputError
from omicsworth.model.final_model import About, AssayInput, FinalModel
from omicsworth.readers.archives import is_archive
from omicsworth.readers.assay import Assay
from omicsworth.readers.assay_file import read_assay
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.readers.clinical_file import join_tables, open_clinical
from omicsworth.readers.frames import assay_from_frame, frame_table
from omicsworth.readers.grid import Table
from omicsworth.readers.locations import opened
from omicsworth.readers.roster import Roster, in_patient_order
from omicsworth.readers.rows import NoSuchSheetError
from omicsworth.study.fields import CLINICAL, Matcher
from omicsworth.study.sources import ClinicalSource, ModalitySource, Source

Given: TypeAlias = str | PathLike[str] | Any
"""A path, a data frame or an AnnData object."""
Result = TypeVar("Result")
TUMOUR_TYPES = ["primary", "recurrence", "metastasis"]
FORMAT_1_OPTIONS = '{"missing": [], "zero": []}'
"""Models of format 1 were trained on every number as it stood, with blanks as gaps."""


class NewPatients(NamedTuple):
    units: Units
    assays: dict[str, Assay]
    trained_types: Sequence[str]
    """The types of sample that the model was trained on."""


def _is_path(given: Given) -> bool:
    return isinstance(given, str | PathLike)


def _from_its_sheet(read: Callable[[Any], Result], source: Source) -> Result:
    """From the sheet that the training file had or, in a workbook without it, from the only one."""
    try:
        return read(source)
    except NoSuchSheetError:
        return read(source.model_copy(update={"sheet": None}))


def _clinical_source(about: About, reading: ClinicalReading) -> ClinicalSource:
    named = {"path": CLINICAL, "id": about.id_column, "sample_id": about.sample_column}
    return ClinicalSource.model_validate(json.loads(reading.options) | named)


def _clinical_tables(given: Sequence[Given], source: ClinicalSource) -> list[Table]:
    tables = []
    for number, item in enumerate(given, 1):
        if _is_path(item):
            with opened([Path(item)], source, Path()) as files:
                tables += [_from_its_sheet(partial(open_clinical, path), source) for path in files.tables]
        else:
            tables.append(frame_table(item, "the clinical data frame" + (f" {number}" if number > 1 else "")))
    return tables


def _read_assay(name: str, given: Given, wanted: AssayInput, roster: Roster, id_names: Sequence[str]) -> Assay:
    is_format_1 = wanted.reading is None
    options = json.loads(wanted.reading.options if wanted.reading else FORMAT_1_OPTIONS)
    source = ModalitySource.model_validate(options | {"path": name, "kind": wanted.kind})
    if _is_path(given):
        path = Path(given)
        if not is_archive(path) and path.suffix.lower() not in (".rda", ".rdata"):
            source = source.model_copy(update={"member": None})
        read = partial(read_assay, roster=roster, id_names=id_names, needed=wanted.features, needs_metadata=is_format_1)
        with opened([path], source, Path()) as files:
            assay = _from_its_sheet(partial(read, files), source)
    else:
        assay = assay_from_frame(given, source, roster, id_names, f"the {name} data frame", wanted.features)
    if is_format_1 and assay.values.dtype != np.int8:
        return replace(assay, values=np.where(np.isinf(assay.values), np.nan, assay.values))
    return assay


def read_new_patients(model: FinalModel, inputs: Mapping[str, Sequence[Given]]) -> NewPatients:
    """Without clinical data, the patients are those of the assays."""
    about = model.about
    reading = about.reading or ClinicalReading()
    source = _clinical_source(about, reading)
    trained_types = source.sample_types
    # A patient with only another tumour sample is still scored, with a note.
    if "primary" in trained_types:
        source = source.model_copy(update={"sample_types": list(dict.fromkeys(trained_types + TUMOUR_TYPES))})
    tables = _clinical_tables(inputs.get(CLINICAL, ()), source)
    if about.reading is None:
        tables = [replace(table, keeps_shifted_cells=True) for table in tables]
    table = join_tables(tables, source)
    assays = {}
    for name, wanted in model.assays.items():
        if len(inputs[name]) > 1:
            raise InputError(f'"{name}" is given {len(inputs[name])} times, but an assay is read from one file.')
        roster = table.roster() if table.files else Roster(table.patients, {}, source.sample_types, admits_new=True)
        assays[name] = _read_assay(name, inputs[name][0], wanted, roster, (about.id_column, about.sample_column))
        if not table.files:
            table = replace(table, patients=tuple(in_patient_order({*table.patients, *assays[name].patients})))
    choice = SampleChoice(table, assays, _filters(reading, table), keep_unmatched=True)
    return NewPatients(choice.by_sample() if reading.unit == "sample" else choice.by_patient(), assays, trained_types)


def _filters(reading: ClinicalReading, table: ClinicalTable) -> list[tuple[str, Matcher]]:
    """The task's `where`, which chooses among a new patient's samples and rows as it did in training."""
    return [(name, Matcher.model_validate_json(matcher)) for name, matcher in reading.filters if table.has(name)]
