"""The last step in defining a task, and the first that reads its assays: merge replicates, and audit the data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from omicsworth.cohort.assay_audit import AssayAudit
from omicsworth.cohort.audit import audit_batches, audit_predictors
from omicsworth.cohort.double_entries import double_entries, repeated_records
from omicsworth.cohort.findings import Finding
from omicsworth.cohort.replicates import NO_PAIRS, replicate_pairs
from omicsworth.cohort.run_effects import comparable_views
from omicsworth.cohort.task_data import TaskData, flow_in_words
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.core.arrays import IndexArray, as_floats, submatrix
from omicsworth.errors import InputError, about_modality, listing
from omicsworth.normalization.encoding import fit_clinical
from omicsworth.normalization.omics_fit import fit_omics
from omicsworth.normalization.survey import evenly_spaced
from omicsworth.study.fields import CLINICAL, MOST_CODES
from omicsworth.study.settings import Recipe, ScreenSettings

FEWEST_MEASUREMENTS = 3
"""With fewer continuous predictors, different patients often have the same clinical row."""
EXTRA_GAPS = 0.3
"""Patients who lack this much more of their values than the median one are alike merely by what is filled in."""


def _assay_pairs(inputs: TaskInputs, name: str, recipe: Recipe) -> IndexArray:
    """Replicates may differ in scale or batch, so they are sought after the same preprocessing in any protocol."""
    stored = inputs.assays[name].values
    sample = submatrix(stored, inputs.task.rows[name], evenly_spaced(np.arange(stored.shape[1])))
    everyone = np.arange(len(sample))
    # A plain imputation adds no columns that mark the gaps. Thinning would move replicates apart.
    usual = Recipe(kind=recipe.kind, combat=recipe.combat, clip=0.01, smallest_batch=3, impute="mean", thin=False)
    matrix = fit_omics(sample, everyone, inputs.task.batches, usual).apply(sample, everyone, inputs.task.batches)
    pairs = [double_entries(sample, inputs.task.clinical)]
    if matrix.n_columns:
        as_read = as_floats(sample[:, matrix.variable], np.float32)
        values = np.where(np.isnan(as_read), np.nan, matrix.take(matrix.columns))
        is_undetected = (as_read == 0) | (as_read == -np.inf)
        pairs += [replicate_pairs(view) for view in comparable_views(values, is_undetected)]
    return np.concatenate(pairs)


def _close_clinical_pairs(task: TaskData) -> IndexArray:
    n_levels = [len(np.unique(values)) for values in task.clinical.T]
    if sum(count > MOST_CODES for count in n_levels) < FEWEST_MEASUREMENTS:
        return NO_PAIRS
    everyone = np.arange(len(task.patients))
    types = [predictor.type for predictor in task.predictors]
    matrix = fit_clinical(task.clinical, everyone, types).apply(task.clinical, everyone)
    gap_shares = np.isnan(task.clinical).mean(axis=1)
    rows = np.flatnonzero(gap_shares <= np.median(gap_shares) + EXTRA_GAPS)
    return rows[replicate_pairs(matrix.take_variables(matrix.columns)[rows])]


def _components(pairs: IndexArray, n_nodes: int) -> IndexArray:
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(n_nodes, n_nodes))
    return connected_components(links, directed=False)[1]


def _named(sets: tuple[tuple[str, ...], ...]) -> str:
    return listing(" = ".join(patients) for patients in sets)


def _folds_keeping_groups(task: TaskData, groups: IndexArray) -> IndexArray | None:
    """The imported folds, with each merged group in the fold of its first patient."""
    if task.imported_folds is None:
        return None
    first_of_group = np.unique(groups, return_index=True)[1]
    return task.imported_folds[:, first_of_group[groups]]


def _refuse_too_few(task: TaskData, settings: ScreenSettings, n_folds: int) -> None:
    fits = task.outcome.most_folds(task.groups) >= settings.fewest_groups
    if task.imported_folds is not None:
        strata = task.outcome.stratum_masks().values()
        fits &= all(len(np.unique(folds[members])) == n_folds for folds in task.imported_folds for members in strata)
    if not fits:
        raise InputError(
            f'Task "{settings.name}" of cohort "{settings.cohort}" has too few patients for its folds once replicates '
            f"are kept together: {_named(task.replicates)}. Use fewer folds.\n"
            + flow_in_words(len(task.patients), task.left_out)
        )


def _with_replicates_merged(inputs: TaskInputs, settings: ScreenSettings) -> TaskData:
    task = inputs.task
    by_modality = {name: _assay_pairs(inputs, name, settings.recipes[name]) for name in inputs.assays}
    by_modality[CLINICAL] = np.concatenate([_close_clinical_pairs(task), repeated_records(task.clinical)])
    # Those that the study's own `group` keeps together need nothing more.
    apart = {name: pairs[np.ptp(task.groups[pairs], axis=1) > 0] for name, pairs in by_modality.items()}
    pairs = np.concatenate(list(apart.values()))
    if not len(pairs):
        return task
    set_of = _components(pairs, len(task.patients))
    sets = [np.flatnonzero(set_of == number) for number in np.unique(set_of[pairs])]
    where = " and ".join(name for name, found in apart.items() if len(found))
    in_sets = "1 set" if len(sets) == 1 else f"{len(sets):,} sets"
    finding = Finding(
        fact=f"{sum(map(len, sets)):,} ids, in {in_sets}, have all but the same profile in {where}, as replicates do.",
        advice="Each set was kept in one fold and counts as one patient in the intervals' variance. "
        "`omicsworth check` and the table `replicates` name them.",
    )
    groups = _components(task.groups[pairs], task.groups.max() + 1)[task.groups].astype(np.intp)
    merged = replace(
        task,
        groups=groups,
        imported_folds=_folds_keeping_groups(task, groups),
        findings=(*task.findings, finding),
        replicates=tuple(tuple(task.patients[row] for row in rows.tolist()) for rows in sets),
    )
    _refuse_too_few(merged, settings, n_folds=0 if task.imported_folds is None else task.imported_folds.max() + 1)
    return merged


def _audit(inputs: TaskInputs, settings: ScreenSettings) -> Iterator[Finding]:
    yield from audit_predictors(inputs.task)
    yield from audit_batches(inputs.task)
    for name, assay in inputs.assays.items():
        with about_modality(name, settings.cohort):
            audit = AssayAudit(name, assay, inputs.task, settings.recipes[name])
        yield from audit.findings()


def screen_task(inputs: TaskInputs, settings: ScreenSettings) -> TaskData:
    task = _with_replicates_merged(inputs, settings)
    if not settings.audit:
        return task
    return replace(task, findings=(*task.findings, *_audit(inputs, settings)))
