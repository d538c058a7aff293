"""A saved model as users call it, from Python and from the command line."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from omicsworth.core import storage
from omicsworth.errors import InputError, listing
from omicsworth.model.final_model import FinalModel
from omicsworth.model.new_patients import Given, NewPatients, read_new_patients
from omicsworth.model.scoring import score_patients
from omicsworth.study.fields import CLINICAL


class SavedModel:
    """A fitted model with its preprocessing, as `load_model` and `evaluate` give it.

    Attributes
    ----------
    inputs : dict of list of str
        The features that it needs of each modality.
    performance : dict of float
        Its cross-validated AUC and the interval.
    cutoff : float
        The `score` that separates the predicted classes.
    """

    def __init__(self, record: FinalModel) -> None:
        self.record = record
        self.performance = record.performance
        self.cutoff = record.calibration.cutoff
        predictors = [record.predictors[index].name for index in record.used_predictors]
        self.inputs = {
            name: predictors if name == CLINICAL else list(record.assays[name].features) for name in record.modalities
        }

    def __repr__(self) -> str:
        record = self.record
        about = record.about
        needs = ", ".join(f"{name} ({len(features)} features)" for name, features in self.inputs.items()) or "nothing"
        lines = [
            f"Predicts {about.outcome}. Fitted on {about.n_patients} patients of {about.cohort} by omicsworth "
            f"{about.version}.",
            f"Model: {record.label}, given {'+'.join(record.key.modalities)}. It needs {needs}.",
            "Cross-validated AUC {auc:.3f} (95% interval {auc_low:.3f} to {auc_high:.3f}).".format(**self.performance),
        ]
        if about.whole_cohort:
            lines.append("That AUC is optimistic: preprocessing saw the test patients.")
        if record.holds_patient_rows:
            lines.append("The file holds training patients' values: share it as you would their data.")
        return "\n".join(lines)

    def predict(self, inputs: Mapping[str, Given | list[Given]]) -> pd.DataFrame:
        """Score new patients. Their data are read as the training data were, and aligned by name.

        Parameters
        ----------
        inputs : dict
            For each modality in `inputs`: a path, a DataFrame or an AnnData object. Clinical data may be a list.
            Ids are in the index or in the id column.

        Returns
        -------
        DataFrame
            One row per patient, with `patient`, `score`, `probability`, `predicted` and `notes`. A patient who lacks
            an assay, or most of its values, has no score.

        Raises
        ------
        InputError
            If a modality is not given, or more than a tenth of its features are absent.

        Warns
        -----
        UserWarning
            Of features that were imputed, and of samples that were not scored.
        """
        given = {name: list(item) if isinstance(item, list | tuple) else [item] for name, item in inputs.items()}
        if lacking := [name for name in self.inputs if not given.get(name)]:
            raise InputError(f"The model needs {listing(self.inputs, 20)}, but {listing(lacking, 20)} was not given.")
        new = read_new_patients(self.record, given)
        units = new.units
        scored = score_patients(self.record, units.table, new.assays, units.rows, self._batches(new))
        if tie := units.arbitrary_choice(units.ties):
            scored.notes.append(f"{tie.fact} Give only the samples that are to be scored.")
        for note in (*scored.notes, *_unscored_samples(new)):
            warnings.warn(note, stacklevel=2)
        for patient, kind, notes in zip(units.owners, units.types, scored.patient_notes, strict=True):
            if patient in units.unfit:
                notes.append(units.unfit[patient].replace("`where`", "the training patients'"))
            if kind and kind not in new.trained_types:
                notes.append(f"a {kind} sample")
        calibration = self.record.calibration
        has_score = ~np.isnan(scored.scores)
        table = pd.DataFrame(
            {
                "patient": _with_given_ids(units.table.patients, given, self.record.about.id_column),
                "score": scored.scores,
                "probability": np.where(has_score, calibration.probability(np.nan_to_num(scored.scores)), np.nan),
                "predicted": pd.Series(calibration.predicted(scored.scores), dtype="Int8").where(has_score),
                "notes": ["; ".join(notes) for notes in scored.patient_notes],
            }
        )
        return table[~np.isin(units.owners, units.table.without_sample)].reset_index(drop=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file, which `load_model` and `omicsworth predict` read.

        Parameters
        ----------
        path : path-like
            By custom it ends in `.model`.
        """
        storage.save(Path(path).expanduser(), self.record, {})

    def _batches(self, new: NewPatients) -> list[str]:
        table = new.units.table
        name = self.record.about.batch_column
        return table.column(name).values() if name and table.has(name) else [""] * len(table.patients)


def _unscored_samples(new: NewPatients) -> list[str]:
    notes = []
    for name, assay in new.assays.items():
        unused = sorted(set(range(len(assay.patients))).difference(new.units.rows[name].tolist()))
        reasons = assay.set_aside | {assay.samples[row]: "not the patient's chosen sample" for row in unused}
        if reasons:
            label, reason = next(iter(reasons.items()))
            notes.append(f"{assay.file}: {len(reasons)} samples were not scored, such as {label} ({reason}).")
    return notes


def _with_given_ids(
    patients: tuple[str, ...], given: Mapping[str, list[Given]], id_column: str
) -> list[str] | list[int]:
    """Ids are text within omicsworth. Whole numbers are given back as such, so that tables can be joined on them."""
    first = given.get(CLINICAL, next(iter(given.values())))[0]
    if isinstance(first, pd.DataFrame):
        ids = first.get(id_column, first.index)
        if pd.api.types.is_integer_dtype(ids.dtype) and set(patients) <= set(ids.astype(str)):
            return list(map(int, patients))
    return list(patients)


def load_model(path: str | PathLike[str]) -> SavedModel:
    """Open a saved model. The file holds only arrays and text, so no code runs.

    Parameters
    ----------
    path : path-like
        A `.model` file, from `models/` of a run's output.

    Returns
    -------
    SavedModel

    Raises
    ------
    InputError
        If the file is damaged, or comes from a newer omicsworth.

    Examples
    --------
    >>> import tempfile, numpy as np, pandas as pd, omicsworth
    >>> clinical = pd.DataFrame({"AGE": np.arange(40, 80), "STATUS": ["alive"] * 20 + ["died"] * 20})
    >>> task = {"column": "STATUS", "positive": "died", "negative": "alive"}
    >>> results = omicsworth.evaluate(clinical=clinical, predictors="AGE", task=task, protocol="quick", progress=False)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     results.model.save(f"{folder}/died.model")
    ...     model = omicsworth.load_model(f"{folder}/died.model")
    >>> new = pd.DataFrame({"AGE": [45, 75]}, index=["Ann", "Bo"])
    >>> model.predict({"clinical": new})["predicted"].tolist()
    [0, 1]
    """
    return SavedModel(storage.load(Path(path), FinalModel)[0])
