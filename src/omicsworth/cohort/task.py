"""Decide who is in a task and with which label. Every model of the task is compared on these same patients."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from omicsworth.cohort.audit import LEVEL, association_p
from omicsworth.cohort.findings import Finding
from omicsworth.cohort.fold_table import read_folds
from omicsworth.cohort.labelling import Flow, Labelled, label_patients, matches
from omicsworth.cohort.predictors import define_predictor, encode
from omicsworth.cohort.task_data import Predictor, TaskData
from omicsworth.core.arrays import FloatMatrix, IndexArray, Mask
from omicsworth.errors import InputError, Problems, listing
from omicsworth.outcomes.folds import splits_of
from omicsworth.outcomes.outcome import Outcome
from omicsworth.readers.assay import AssayIndex
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.readers.header import plain_name
from omicsworth.study.options import fewest_groups
from omicsworth.study.settings import TaskSettings


def _refuse_outcome_features(settings: TaskSettings, name: str, assay: AssayIndex) -> None:
    outcome = {plain_name(column) for column in (settings.task.column, settings.task.time) if column}
    initials = {own[:1] for own in outcome}
    if found := [
        feature for feature in assay.features if feature[:1].casefold() in initials and plain_name(feature) in outcome
    ]:
        raise InputError(
            f'{assay.file}: {listing(found)} defines task "{settings.name}", yet is among the features of "{name}". '
            "List it in that modality's `exclude_columns`."
        )


def _refuse_small_classes(settings: TaskSettings, outcome: Outcome, groups: IndexArray) -> None:
    """Each outer fold needs both classes, and each training fold two of each for its inner folds."""
    available = outcome.most_folds(groups)
    counts = " and ".join(f"{count} {name}" for name, count in outcome.counts().items())
    if available >= (2 if settings.external else fewest_groups(settings.folds)):
        return
    units = f', in only {available} groups of "{settings.task.group}" for one class' if settings.task.group else ""
    way_out = f"`cv: {{folds: {available}}}` would work, or" if available >= 3 else "No number of folds would work:"
    raise InputError(
        f'Task "{settings.name}" of cohort "{settings.cohort}" has {counts} '
        f"patients{units}, too few for {settings.folds} folds. {way_out} remove the task. "
        "With --keep-going the other tasks run meanwhile."
    )


def _imported_folds(
    settings: TaskSettings, patients: tuple[str, ...], outcome: Outcome, groups: IndexArray
) -> IndexArray | None:
    if settings.task.folds is None or settings.external:
        return None
    folds = read_folds(Path(settings.task.folds), patients, settings.folds)
    for repeat, own in enumerate(folds, 1):
        splits, place = splits_of(own), f"{settings.task.folds}, repeat {repeat}"
        if len(splits) < settings.folds or any(
            outcome.take(held).most_folds(groups[held]) < 1 or outcome.take(train).most_folds(groups[train]) < 2
            for train, held in splits
        ):
            raise InputError(
                f"{place}: each of the {settings.folds} folds needs both classes, and the other folds two "
                "patients of each."
            )
        if len(np.unique(np.column_stack([groups, own]), axis=0)) > len(np.unique(groups)):
            raise InputError(f'{place}: a group of "{settings.task.group}" is split between folds.')
    return folds


def _encode_predictors(
    settings: TaskSettings, table: ClinicalTable, rows: Mask, problems: Problems
) -> tuple[list[Predictor], FloatMatrix]:
    predictors, columns = [], []
    for name in settings.predictors:
        with problems.collect():
            column = table.column(name)
            if column.name in (table.column(own).name for own in (settings.task.column, settings.task.time) if own):
                raise InputError(
                    f'{column.place} defines task "{settings.name}", so add it to that task\'s `exclude_predictors`.'
                )
            predictor = define_predictor(name, column, settings.types.get(name), settings.fill.get(name), rows)
            columns.append(encode(predictor, column, rows))
            predictors.append(predictor)
    return predictors, np.array(columns).reshape(len(columns), len(rows)).T


def _lost_patients(flow: Flow, n_wanted: int, filtered: Collection[str]) -> list[Finding]:
    """`n_wanted` patients were left after the reasons `filtered`, which are the study's own choice."""
    n_analysed = int(flow.remaining.sum())
    if n_analysed >= n_wanted / 2:
        return []
    losses = {reason: len(patients) for reason, patients in flow.left_out.items() if reason not in filtered}
    largest = max(losses, key=losses.__getitem__)
    fact = f"Only {n_analysed:,} of {n_wanted:,} patients could be analysed, and they may not be typical."
    return [Finding(fact=fact, advice=f"The largest loss is of {losses[largest]:,}: {largest}.")]


def define_task(settings: TaskSettings, table: ClinicalTable, assays: Mapping[str, AssayIndex]) -> TaskData:
    task, flow, problems, findings = settings.task, Flow(table.patients), Problems(), []
    everyone = np.array(table.patients)
    flow.drop(np.isin(everyone, table.without_sample), f"no {' or '.join(table.sample_types)} sample")
    for name, matcher in settings.filters:
        with problems.collect():
            flow.drop(~matches(table.column(name), matcher), f"{name} does not match `where`")
    n_wanted = int(flow.remaining.sum())
    filtered = list(flow.left_out)
    found = Labelled(np.zeros(len(everyone), np.int8))
    batches, families = [""] * len(everyone), [""] * len(everyone)
    with problems.collect():
        found = label_patients(table, task, settings.name, flow)
    with problems.collect():
        batches = table.column(settings.batch).values() if settings.batch else batches
    with problems.collect():
        families = table.column(task.group).values() if task.group else families
    labelled, measured = (
        flow.remaining.copy(),
        {name: np.isin(everyone, np.array(assay.patients)[assay.missing_shares < 1]) for name, assay in assays.items()},
    )
    for name, assay in assays.items():
        with problems.collect():
            _refuse_outcome_features(settings, name, assay)
        flow.drop(~measured[name], f"no {name} data")
        if (
            p_value := association_p(measured[name][labelled], found.labels[labelled]) if labelled.any() else 1
        ) < LEVEL:
            fact = f"Who has {name} data is tied to the outcome (p = {p_value:.1g})"
            findings.append(Finding(f"{fact}, so the analysed patients are not typical."))
    predictors, clinical = _encode_predictors(settings, table, flow.remaining, problems)
    problems.raise_any()
    eligible = np.logical_and.reduce([np.ones(len(everyone), bool), *measured.values()])
    if settings.drop_incomplete:
        incomplete = np.isnan(clinical).sum(axis=1) > 0
        flow.drop(incomplete, "a predictor is missing")
        eligible &= ~incomplete
    kept = np.flatnonzero(flow.remaining)
    patients = tuple(everyone[kept].tolist())
    outcome = found.outcome(flow.remaining, eligible)
    clinical = clinical[kept]
    # A patient without a group is a group of one.
    groups = np.unique(
        [f"group {families[row]}" if families[row] else f"patient {row:06}" for row in kept], return_inverse=True
    )[1]
    _refuse_small_classes(settings, outcome, groups)
    rows: dict[str, IndexArray] = {
        name: np.flatnonzero(np.isin(np.array(assay.patients), patients)) for name, assay in assays.items()
    }
    kept_batches = tuple(batches[row] for row in kept)
    findings += _lost_patients(flow, n_wanted, filtered)
    if settings.shuffle_seed is not None:
        outcome = outcome.shuffled(settings.shuffle_seed)
        findings = []
    overlap = {
        name: (
            int(np.sum(own & labelled)),
            int(np.sum(labelled & ~own & np.all([mask for other, mask in measured.items() if other != name], axis=0))),
        )
        for name, own in measured.items()
    }
    return TaskData(
        patients, outcome, groups, kept_batches, tuple(predictors), clinical, rows,
        _imported_folds(settings, patients, outcome, groups), flow.left_out, overlap,
        {name: len(assay.features) for name, assay in assays.items()},
        {name: assay.notes for name, assay in assays.items()}, tuple(findings),
    )  # fmt: skip
