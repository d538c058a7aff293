"""Draw one repeat's folds, and fit each training fold's normalization."""

from dataclasses import replace

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.core.arrays import IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.core.records import Record
from omicsworth.core.seeds import derive_seed
from omicsworth.core.threads import map_threads
from omicsworth.errors import InputError, about_modality
from omicsworth.normalization.encoding import ClinicalTransform, fit_clinical
from omicsworth.normalization.omics import FATES, OmicsTransform
from omicsworth.normalization.omics_fit import fit_omics
from omicsworth.outcomes.folds import Split, assign_folds, splits_of
from omicsworth.selection.subsets import Subsets
from omicsworth.study.fields import CLINICAL
from omicsworth.study.fold_names import FINAL, folds_of, repeat_number
from omicsworth.study.keys import ModelKey
from omicsworth.study.settings import NormalizeSettings


class Preprocessing(Record):
    """What normalization did to one assay in one fold."""

    scale: str
    log: bool
    straightened: bool
    scaling_features: int
    thinned: bool
    marked_features: int
    filter_skipped: bool
    fates: dict[str, int]
    batches: int = 0
    pooled_batches: int = 0
    mean_only: bool = False
    uncorrected_test_patients: int = 0


class FoldNormalization(Record):
    train: IndexArray
    test: IndexArray
    clinical: ClinicalTransform
    assays: dict[str, OmicsTransform]

    def matrices(self, inputs: TaskInputs, rows: IndexArray) -> dict[str, Matrix]:
        task = inputs.task
        batches = [task.batches[row] for row in rows]
        matrices: dict[str, Matrix] = {CLINICAL: self.clinical.apply(task.clinical, rows)}
        for name, assay in inputs.assays.items():
            matrices[name] = self.assays[name].apply(assay.values, task.rows[name][rows], batches)
        return matrices

    def preprocessing(self, task: TaskData, name: str) -> Preprocessing:
        transform = self.assays[name]
        fates = dict(zip(FATES, np.bincount(transform.fate, minlength=len(FATES)).tolist(), strict=True))
        reading = transform.reading
        is_straightened = transform.shaping.bend is not None
        uncorrected = Preprocessing(
            scale=transform.scale,
            log=transform.shaping.log or (is_straightened and transform.scale == "linear"),
            straightened=is_straightened,
            scaling_features=len(reading.scaling_features),
            thinned=bool(reading.thinning or reading.gaps.detection),
            marked_features=len(reading.gaps.marks),
            filter_skipped=transform.filter_skipped,
            fates=fates,
        )
        if not (transform.batches and transform.correction):
            return uncorrected
        test_groups = transform.batches.groups_of([task.batches[row] for row in self.test])
        return replace(
            uncorrected,
            batches=len(transform.batches.names),
            pooled_batches=transform.batches.n_pooled,
            mean_only=transform.correction.mean_only,
            uncorrected_test_patients=int(np.sum(test_groups < 0)),
        )


class RepeatNormalization(Record):
    folds: dict[str, FoldNormalization]
    whole_cohort_selections: dict[ModelKey, Subsets]


def _draw_folds(task: TaskData, settings: NormalizeSettings, repeat: int) -> IndexArray:
    if task.imported_folds is not None:
        n_repeats = len(task.imported_folds)
        if repeat > n_repeats:
            raise InputError(
                f'The folds of task "{settings.name}" have {n_repeats} repeats. Set `cv: {{repeats: {n_repeats}}}`.'
            )
        return task.imported_folds[repeat - 1]
    folds = assign_folds(task.outcome.strata, task.groups, settings.folds, derive_seed(settings.seed, "folds", repeat))
    if any(task.outcome.take(train).most_folds(task.groups[train]) < 2 for train, _ in splits_of(folds)):
        raise InputError(
            f'Task "{settings.name}" has too few groups with each class for inner folds. Use more `folds`, or no '
            "`group`."
        )
    return folds


def fit_normalization(inputs: TaskInputs, settings: NormalizeSettings, split: Split) -> FoldNormalization:
    """Reads only the rows `split.train`."""
    task = inputs.task
    batches = [task.batches[row] for row in split.train]
    assays = {}
    for name, assay in inputs.assays.items():
        with about_modality(name, settings.cohort):
            assays[name] = fit_omics(assay.values, task.rows[name][split.train], batches, settings.recipes[name])
    clinical = fit_clinical(task.clinical, split.train, [predictor.type for predictor in task.predictors])
    return FoldNormalization(train=split.train, test=split.held, clinical=clinical, assays=assays)


def _on_whole_cohort(
    inputs: TaskInputs, settings: NormalizeSettings, everyone: Split, splits: dict[str, Split]
) -> RepeatNormalization:
    """Polewko-Klim's way, which lets the test patients into every fold's preprocessing."""
    shared = fit_normalization(inputs, settings, everyone)
    clinical = shared.clinical.apply(inputs.task.clinical, everyone.train)
    selections = {}
    for step in settings.whole_cohort_selections:
        seed = derive_seed(settings.seed, str(step.key))
        selections[step.key] = step.selector.build().select(clinical, everyone.train, inputs.task.outcome, seed)
    folds = {name: replace(shared, train=split.train, test=split.held) for name, split in splits.items()}
    return RepeatNormalization(folds, selections)


def normalize_repeat(inputs: TaskInputs, settings: NormalizeSettings, repeat: str) -> RepeatNormalization:
    everyone = Split(train=np.arange(len(inputs.task.outcome)), held=np.arange(0))
    splits = {FINAL: everyone}
    if repeat != FINAL:
        drawn = splits_of(_draw_folds(inputs.task, settings, repeat_number(repeat)))
        splits = dict(zip(folds_of(repeat, settings.folds), drawn, strict=True))
    if settings.whole_cohort:
        return _on_whole_cohort(inputs, settings, everyone, splits)
    fitted = map_threads(lambda split: fit_normalization(inputs, settings, split), splits.values())
    return RepeatNormalization(dict(zip(splits, fitted, strict=True)), {})
