"""Draw one repeat's folds, and fit each training fold's normalization."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.core.arrays import Array, FloatMatrix, IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.core.records import Record
from omicsworth.core.seeds import derive_seed
from omicsworth.errors import InputError
from omicsworth.normalization.encoding import ClinicalTransform, fit_clinical
from omicsworth.normalization.omics import FATES, OmicsTransform, Recipe, fit_omics
from omicsworth.outcomes.binary import Split, assign_folds, most_folds, splits_of
from omicsworth.selection.subsets import Subsets
from omicsworth.study.fields import CLINICAL
from omicsworth.study.settings import NormalizeSettings
from omicsworth.workflow.layout import FINAL, repeat_name


class Preprocessing(Record):
    """What normalization did to one assay in one fold."""

    scale: str
    log: bool
    filtered: bool
    fates: dict[str, int]
    batches: int
    pooled_batches: int
    mean_only: bool
    uncorrected_test_patients: int


class FoldNormalization(Record):
    train: IndexArray
    test: IndexArray
    clinical: ClinicalTransform
    assays: dict[str, OmicsTransform]

    def matrices(self, task: TaskData, stored: Mapping[str, Array], rows: IndexArray) -> dict[str, Matrix]:
        batches = [task.batches[row] for row in rows]
        own = {name: self.assays[name].apply(values, task.rows[name][rows], batches) for name, values in stored.items()}
        return {CLINICAL: self.clinical.apply(task.clinical, rows), **own}

    def preprocessing(self, task: TaskData, name: str) -> Preprocessing:
        own = self.assays[name]
        fates = dict(zip(FATES, np.bincount(own.fate, minlength=len(FATES)).tolist(), strict=True))
        if not (own.batches and own.correction):
            return Preprocessing(own.scale, own.log, own.filtered, fates, 0, 0, False, 0)
        unseen = int(np.sum(own.batches.groups_of([task.batches[row] for row in self.test]) < 0))
        return Preprocessing(
            own.scale,
            own.log,
            own.filtered,
            fates,
            len(own.batches.names),
            own.batches.n_pooled,
            own.correction.mean_only,
            unseen,
        )


class RepeatNormalization(Record):
    folds: dict[str, FoldNormalization]
    whole_cohort_selections: dict[str, Subsets]


def _draw_folds(task: TaskData, settings: NormalizeSettings, repeat: int) -> IndexArray:
    if task.imported_folds is not None:
        if repeat > len(task.imported_folds):
            raise InputError(
                f'The folds of task "{settings.name}" have {len(task.imported_folds)} repeats. Set `cv: '
                f"{{repeats: {len(task.imported_folds)}}}`."
            )
        return task.imported_folds[repeat - 1]
    folds = assign_folds(task.labels, task.groups, settings.folds, derive_seed(settings.seed, "folds", repeat))
    if any(most_folds(task.labels[train], task.groups[train]) < 2 for train, _ in splits_of(folds)):
        raise InputError(
            f'Task "{settings.name}" has too few groups with each class for inner folds. Use more `folds`, or no '
            "`group`."
        )
    return folds


def fit_normalization(
    task: TaskData, stored: Mapping[str, Array], settings: NormalizeSettings, rows: IndexArray
) -> tuple[ClinicalTransform, dict[str, OmicsTransform]]:
    assays, batches = {}, [task.batches[row] for row in rows]
    for name, values in stored.items():
        try:
            assays[name] = fit_omics(values, task.rows[name][rows], batches, Recipe(**dict(settings.recipes[name])))
        except InputError as problem:
            raise InputError(f'Modality "{name}" of cohort "{settings.cohort}": {problem}') from None
    return fit_clinical(task.clinical, rows, [predictor.type for predictor in task.predictors]), assays


def normalize_repeat(
    task: TaskData, stored: Mapping[str, Array], settings: NormalizeSettings, repeat: str
) -> RepeatNormalization:
    everyone = np.arange(len(task.labels))
    splits = {FINAL: Split(everyone, everyone[:0])}
    if repeat != FINAL:
        number = int(repeat[1:])
        splits = {
            f"{repeat_name(number)}/f{fold}": split
            for fold, split in enumerate(splits_of(_draw_folds(task, settings, number)), 1)
        }

    fit = partial(fit_normalization, task, stored, settings)
    shared = fit(everyone) if settings.whole_cohort else None
    selections = {
        step.key: step.selector.build().select(
            shared[0].apply(task.clinical, everyone), everyone, task.labels, derive_seed(settings.seed, step.key)
        )
        for step in settings.whole_cohort_selections
        if shared
    }
    return RepeatNormalization(
        {name: FoldNormalization(*split, *(shared or fit(split[0]))) for name, split in splits.items()}, selections
    )


def principal_components(matrix: Matrix, batches: IndexArray) -> tuple[FloatMatrix, float]:
    """The first two components, and the share of all variance that lies between the batches."""
    centred = matrix.gram - matrix.gram.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    variances, vectors = np.linalg.eigh(centred)
    members = (batches == np.unique(batches)[:, None]).astype(float)
    between = np.sum(((members @ centred) * members).sum(axis=1) / members.sum(axis=1))
    leading = vectors[:, :-3:-1] * np.sqrt(np.maximum(variances[:-3:-1], 0))
    return leading * np.sign(leading[0] + (leading[0] == 0)), float(between / max(variances.sum(), 1e-300))
