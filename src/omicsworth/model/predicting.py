"""A saved model as users call it, from Python and from the command line."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import pandas as pd

from omicsworth.core import storage
from omicsworth.errors import InputError, listing
from omicsworth.model.final_model import FinalModel
from omicsworth.model.scoring import score_patients
from omicsworth.readers.assay import Assay
from omicsworth.readers.assay_file import read_assay, sample_labels
from omicsworth.readers.clinical import ClinicalTable, read_clinical
from omicsworth.readers.header import find_column
from omicsworth.readers.locations import find_files
from omicsworth.readers.roster import Ids, from_barcode, in_patient_order
from omicsworth.study.fields import CLINICAL
from omicsworth.study.naming import model_in_words, split_key
from omicsworth.study.sources import ClinicalSource, ModalitySource

Table: TypeAlias = str | PathLike[str] | pd.DataFrame
ANY_TUMOUR = ["primary", "recurrence", "metastasis"]


class SavedModel:
    """`inputs` names the features needed of each modality. `performance` is cross-validated; `cutoff` is on `score`."""

    def __init__(self, record: FinalModel) -> None:
        self.record, self.performance, self.cutoff = record, record.performance, record.calibration.cutoff
        predictors = [record.predictors[index].name for index in record.used_predictors]
        self.inputs = {
            name: list(record.assays[name].features) if name != CLINICAL else predictors for name in record.modalities
        }

    def __repr__(self) -> str:
        about, (model, modalities) = self.record.about, split_key(self.record.key)
        needs = ", ".join(f"{name} ({len(features)} features)" for name, features in self.inputs.items()) or "nothing"
        lines = [
            f"Predicts {about.outcome}. Fitted on {about.n_patients} patients of {about.cohort} by omicsworth "
            f"{about.version}.",
            f"Model: {model_in_words(model)}, given {modalities}. It needs {needs}.",
            "Cross-validated AUC {auc:.3f} (95% interval {auc_low:.3f} to {auc_high:.3f}).".format(**self.performance),
        ]
        lines += ["That AUC is optimistic: preprocessing saw the test patients."] * about.whole_cohort
        return "\n".join(
            lines
            + ["The file holds training patients' values: share it as you would their data."]
            * self.record.holds_patient_rows
        )

    def predict(self, inputs: Mapping[str, Table | list[Table]]) -> pd.DataFrame:
        """One row per patient. Each input is a file or a data frame; clinical data may be several."""
        if lacking := [name for name in self.inputs if name not in inputs]:
            raise InputError(f"The model needs {listing(self.inputs, 20)}, but {listing(lacking, 20)} was not given.")
        with TemporaryDirectory() as folder:
            try:
                paths = {
                    name: _as_files(name, given, Path(folder))
                    for name, given in inputs.items()
                    if name in (CLINICAL, *self.inputs)
                }
                table, assays = self._read(paths)
                patients = [patient for patient in table.patients if patient not in table.without_sample]
                scored = score_patients(self.record, table, assays, patients, self._batches(table, patients))
            except InputError as problem:
                raise InputError(str(problem).replace(f"{folder}/", "")) from None
        unscored = [
            f"{own.file}: {len(own.set_aside)} samples were not scored, such as {label} ({reason})."
            for own in assays.values()
            for label, reason in list(own.set_aside.items())[:1]
        ]
        for note in scored.notes + unscored:
            warnings.warn(note.replace(f"{folder}/", ""), stacklevel=2)
        calibration, known = self.record.calibration, ~np.isnan(scored.scores)
        return pd.DataFrame(
            {
                "patient": patients,
                "score": scored.scores,
                "probability": np.where(known, calibration.probability(np.nan_to_num(scored.scores)), np.nan),
                "predicted": pd.Series(calibration.predicted(scored.scores), dtype="Int8").where(known),
                "notes": ["; ".join(notes) for notes in scored.patient_notes],
            }
        )

    def _read(self, paths: Mapping[str, list[Path]]) -> tuple[ClinicalTable, dict[str, Assay]]:
        about, sources = self.record.about, {}
        for name, assay in self.record.assays.items():
            if len(paths[name]) > 1:
                raise InputError(f'"{name}" is given {len(paths[name])} times, but an assay is read from one file.')
            source = ModalitySource.model_validate({"path": str(paths[name][0]), "kind": assay.kind})
            files = find_files(paths[name], source, Path())
            sources[name] = (source, files, *sample_labels(files, source, assay.features))
        clinical = ClinicalSource.model_validate(
            {"path": CLINICAL, "id": about.id_column, "sample_id": about.sample_column, "sample_types": ANY_TUMOUR}
        )
        if CLINICAL in paths:
            table = read_clinical(find_files(paths[CLINICAL], clinical, Path()).tables, clinical)
        else:
            patients: set[str] = set()
            for _, files, _, labels in sources.values():
                owners = {barcode.patient if (barcode := from_barcode(label)) else label for label in labels}
                patients |= owners - set(Ids(patients).match(owners, files.tables[0]))
            table = ClinicalTable(tuple(in_patient_order(patients)), {}, {}, tuple(ANY_TUMOUR), ())
        assays = {}
        for name, (source, files, patients_in, _) in sources.items():
            oriented = source.model_copy(update={"patients_in": patients_in})
            assays[name] = read_assay(
                files.tables[0],
                oriented,
                table.roster(),
                (about.id_column, about.sample_column),
                files.sequenced,
                self.record.assays[name].features,
            )
        return table, assays

    def _batches(self, table: ClinicalTable, patients: list[str]) -> list[str]:
        name = self.record.about.batch_column
        if name is None or find_column(name, list(table.columns)) is None:
            return [""] * len(patients)
        batch_of = dict(zip(table.patients, table.column(name).values(), strict=True))
        return [batch_of[patient] for patient in patients]


def _as_files(name: str, given: Table | list[Table], folder: Path) -> list[Path]:
    """A data frame goes through the same reader as a file, so that both give the same scores."""
    paths = []
    for number, table in enumerate(given if isinstance(given, list) else [given], 1):
        if isinstance(table, pd.DataFrame):
            paths.append(folder / (f"the {name} data frame" + f" {number}" * (number > 1)))
            table.to_csv(paths[-1], sep="\t", index=not isinstance(table.index, pd.RangeIndex))
        else:
            paths.append(Path(table))
    return paths


def load_model(path: str | PathLike[str]) -> SavedModel:
    """Open a `.model` file. It holds only arrays and text, so no code runs."""
    return SavedModel(storage.load(Path(path), FinalModel)[0])
