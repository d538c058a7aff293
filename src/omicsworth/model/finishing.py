"""Turn the final fold, which was fitted on all patients, into models that stand on their own."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.core.arrays import IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.evaluation.fold import Model, Prediction
from omicsworth.evaluation.normalizing import FoldNormalization
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.model.final_model import About, AssayInput, FinalModel
from omicsworth.model.handover import BatchView, FinalFacts, Headline
from omicsworth.normalization.omics import FATES
from omicsworth.readers.assay import Assay, AssayReading
from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import BEST, ModelKey
from omicsworth.study.settings import ModelSettings


class Finished(NamedTuple):
    model: FinalModel
    headline: Headline
    facts: FinalFacts


class FinalFold:
    def __init__(
        self,
        inputs: TaskInputs,
        normalization: FoldNormalization,
        fitted: Mapping[ModelKey, Prediction],
        settings: ModelSettings,
    ) -> None:
        self._inputs = inputs
        self._normalization = normalization
        self._fitted = fitted
        self._settings = settings
        self._matrices = normalization.matrices(inputs, normalization.train)

    def model(self, key: ModelKey, performance: dict[str, float]) -> FinalModel:
        """The model `key` with all that it depends on, and no feature that it does not use."""
        steps = {name: step.self_contained(self._matrices) for name, step in self._needed(key).items()}
        used = _used_columns(steps)
        clinical_columns = used.pop(CLINICAL, np.arange(0))
        prediction = self._fitted[key]
        return FinalModel(
            about=self._about(),
            key=key,
            label=self._settings.labels.get(key.name, key.name),
            choice=" ".join(map(str, prediction.chosen)) or prediction.setting,
            performance=performance,
            predictors=self._inputs.task.predictors,
            used_predictors=np.unique(self._matrices[CLINICAL].variable[clinical_columns]),
            clinical=self._normalization.clinical,
            assays={name: self._assay_input(name, columns) for name, columns in used.items()},
            steps={name: _renumbered(step, used) for name, step in steps.items()},
            calibration=prediction.calibration,
        )

    def finish(self, summary: TaskSummary) -> Finished:
        final_key = self._settings.key
        keys = [key for key in summary.keys if key == final_key or key.name == BEST]
        models = {key: self.model(key, summary.performance(key)) for key in keys}
        headline = Headline(final_key=final_key, patients=self._inputs.task.patients, models=models)
        return Finished(model=models[final_key], headline=headline, facts=self._facts(models[final_key]))

    def _needed(self, key: ModelKey) -> dict[ModelKey, Model]:
        """In the order of scoring."""
        model = self._fitted[key].model
        assert model is not None
        needed: dict[ModelKey, Model] = {}
        for source in model.inputs:
            needed |= self._needed(source)
        return needed | {key: model}

    def _about(self) -> About:
        settings = self._settings
        outcome = self._inputs.task.outcome
        return About(
            cohort=settings.cohort,
            task=settings.name,
            outcome=settings.outcome,
            n_patients=len(outcome),
            counts=outcome.counts(),
            id_column=settings.id_column,
            sample_column=settings.sample_column,
            batch_column=settings.batch_column,
            version=version("omicsworth"),
            whole_cohort=settings.whole_cohort,
            reading=self._inputs.task.clinical_reading,
        )

    def _assay_input(self, name: str, columns: IndexArray) -> AssayInput:
        transform = self._normalization.assays[name]
        assay = self._inputs.assays[name]
        features = tuple(assay.features[column] for column in transform.features_for(columns).tolist())
        # A simulated assay was never read.
        reading = assay.reading if isinstance(assay, Assay) else AssayReading()
        places = {feature: reading.places[feature] for feature in features if feature in reading.places}
        return AssayInput(
            kind=self._settings.kinds[name],
            features=features,
            transform=transform.only(columns),
            reading=replace(reading, places=places),
        )

    def _facts(self, model: FinalModel) -> FinalFacts:
        sizes = {CLINICAL: len(model.used_predictors)} | {
            name: len(assay.features) for name, assay in model.assays.items()
        }
        assays = self._inputs.assays
        has_batches = len(set(self._inputs.task.batches)) > 1
        return FinalFacts(
            key=model.key,
            features={name: sizes[name] for name in model.modalities},
            holds_patient_rows=model.holds_patient_rows,
            batch_views={name: self._batch_views(name) for name in assays if has_batches},
            dropped_features={name: self._dropped_features(name) for name in assays},
        )

    def _dropped_features(self, name: str) -> dict[str, tuple[str, ...]]:
        features = self._inputs.assays[name].features
        fates = self._normalization.assays[name].fate
        return {
            fate: tuple(features[column] for column in np.flatnonzero(fates == code).tolist())
            for code, fate in enumerate(FATES)
            if fate != "kept"
        }

    def _batch_views(self, name: str) -> tuple[BatchView, ...]:
        task = self._inputs.task
        transform = self._normalization.assays[name]
        matrices = [self._matrices[name]]
        if transform.correction:
            uncorrected = replace(transform, correction=None)
            matrices.insert(0, uncorrected.apply(self._inputs.assays[name].values, task.rows[name], task.batches))
        batches = np.unique(task.batches, return_inverse=True)[1]
        return tuple(_batch_view(matrix, batches) for matrix in matrices)


def _used_columns(steps: Mapping[ModelKey, Model]) -> dict[str, IndexArray]:
    used = {}
    for name in sorted({name for step in steps.values() for name in step.columns}):
        used[name] = np.unique(np.concatenate([step.columns[name] for step in steps.values() if name in step.columns]))
    return used


def _renumbered(step: Model, kept: Mapping[str, IndexArray]) -> Model:
    """The step for assays that are cut down to the columns `kept`."""
    in_assays = {name: kept[name].searchsorted(columns) for name, columns in step.columns.items() if name in kept}
    return replace(step, columns=step.columns | in_assays)


def _batch_view(matrix: Matrix, batches: IndexArray) -> BatchView:
    centred = matrix.gram - matrix.gram.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    variances, vectors = np.linalg.eigh(centred)
    members = (batches == np.unique(batches)[:, None]).astype(float)
    between = np.sum(((members @ centred) * members).sum(axis=1) / members.sum(axis=1))
    leading = vectors[:, :-3:-1] * np.sqrt(np.maximum(variances[:-3:-1], 0))
    # A component's sign is arbitrary, so the first patient is put on the positive side.
    signs = np.where(leading[0] < 0, -1, 1)
    return BatchView(components=leading * signs, share=float(between / max(variances.sum(), 1e-300)))
