"""Decide who is in a task and with which label. Every model of the task is compared on these same patients."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from omicsworth.cohort.audit import LEVEL, association_p
from omicsworth.cohort.findings import Finding
from omicsworth.cohort.fold_table import read_folds
from omicsworth.cohort.labelling import Flow, Labelled, label_patients
from omicsworth.cohort.predictors import define_predictor, encode
from omicsworth.cohort.sample_choice import ABSENT, SampleChoice, Units
from omicsworth.cohort.task_data import ClinicalReading, Predictor, TaskData, flow_in_words
from omicsworth.core.arrays import FloatMatrix, IndexArray, Labels, Mask
from omicsworth.errors import InputError, Problems, listing
from omicsworth.normalization.recipe import measured_rows
from omicsworth.outcomes.folds import splits_of
from omicsworth.outcomes.outcome import Outcome
from omicsworth.readers.assay import AssayIndex
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.readers.header import plain_name
from omicsworth.readers.roster import FURTHER
from omicsworth.study.cohorts import Task
from omicsworth.study.options import fewest_groups
from omicsworth.study.settings import TaskSettings


def _refuse_outcome_features(settings: TaskSettings, name: str, assay: AssayIndex) -> None:
    outcome = set(map(plain_name, settings.task.outcome_columns))
    initials = {column[:1] for column in outcome}
    found = [
        feature for feature in assay.features if feature[:1].casefold() in initials and plain_name(feature) in outcome
    ]
    if found:
        raise InputError(
            f'{assay.file}: {listing(found)} defines task "{settings.name}", yet is among the features of "{name}". '
            "List it in that modality's `exclude_columns`."
        )


def _values_by_patient(samples: Units, name: str) -> list[set[str]]:
    """For each patient, the values that the samples have in a column."""
    found = defaultdict(set)
    # What is wrong with the column is reported where the task uses it.
    with suppress(InputError):
        column = samples.table.column(name, used=np.zeros(len(samples.owners), bool))
        for patient, value in zip(samples.owners, column.values(), strict=True):
            if value and patient not in samples.unfit:
                found[patient].add(value)
    return list(found.values())


def _outcome_is_a_sample_s(task: Task, samples: Units) -> bool:
    return any(len(values) > 1 for values in _values_by_patient(samples, task.column))


def _unit(task: Task, choice: SampleChoice) -> str:
    """Grouping by patient makes sense only for samples, so it says that they are the unit if they differ in outcome."""
    if task.unit or not task.group or not choice.has_several_samples:
        return task.unit or "patient"
    samples = choice.by_sample()
    groups = _values_by_patient(samples, task.group)
    is_patient = (
        bool(groups) and all(len(values) == 1 for values in groups) and len(set().union(*groups)) == len(groups)
    )
    return "sample" if is_patient and _outcome_is_a_sample_s(task, samples) else "patient"


def _groups(families: Sequence[str], owners: Sequence[str]) -> IndexArray:
    """A patient without a group is a group of one, and a patient's samples are always in one group."""
    last_row_of = {patient: row for row, patient in enumerate(owners)}
    last_rows = [last_row_of[patient] for patient in owners]
    names = [
        f"group {family}" if family else f"patient {row:06}" for family, row in zip(families, last_rows, strict=True)
    ]
    groups = np.unique(names, return_inverse=True)[1]
    if len(set(owners)) == len(owners):
        return groups
    links = coo_array((np.ones(len(groups)), (groups, groups[last_rows])), shape=(groups.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][groups].astype(np.intp)


def _refuse_small_classes(
    settings: TaskSettings, outcome: Outcome, groups: IndexArray, flow: Flow, choice: SampleChoice, unit: str
) -> None:
    """Each outer fold needs both classes, and each training fold two of each for its inner folds."""
    available = outcome.most_folds(groups)
    if available >= (2 if settings.external else fewest_groups(settings.folds)):
        return
    counts = " and ".join(f"{count} {name}" for name, count in outcome.counts().items())
    counts += f" {unit}s"
    if settings.task.group:
        counts += f', in only {available} groups of "{settings.task.group}" for one class'
    sentences = [
        f'Task "{settings.name}" of cohort "{settings.cohort}" has {counts}, too few for {settings.folds} folds.'
    ]
    if available >= 3:
        sentences.append(f"`cv: {{folds: {available}}}` would work.")
    sentences.append(flow_in_words(len(outcome), flow.left_out))
    if unused := choice.unused_types:
        sentences.append(f"To use the {' and '.join(unused)} samples, add their type to the clinical `sample_types`.")
    if unit == "patient" and _outcome_is_a_sample_s(settings.task, choice.by_sample()):
        sentences.append(f"A patient's samples differ in {settings.task.column}: to compare them, set `unit: sample`.")
    sentences.append("Otherwise remove the task. With --keep-going the other tasks run meanwhile.")
    raise InputError(" ".join(sentences))


def _imported_folds(
    settings: TaskSettings, patients: tuple[str, ...], outcome: Outcome, groups: IndexArray, flow: Flow
) -> IndexArray | None:
    if settings.task.folds is None or settings.external:
        return None

    def has_enough(rows: IndexArray, fewest: int) -> bool:
        return outcome.take(rows).most_folds(groups[rows]) >= fewest

    repeats = read_folds(Path(settings.task.folds), patients, settings.folds)
    for number, folds in enumerate(repeats, 1):
        place = f"{settings.task.folds}, repeat {number}"
        splits = splits_of(folds)
        if len(splits) < settings.folds or not all(
            has_enough(held, 1) and has_enough(train, 2) for train, held in splits
        ):
            raise InputError(
                f"{place}: each of the {settings.folds} folds needs both classes, and the other folds two "
                f"patients of each. {flow_in_words(len(patients), flow.left_out)}"
            )
        if len(np.unique(np.column_stack([groups, folds]), axis=0)) > len(np.unique(groups)):
            group = f'a group of "{settings.task.group}"' if settings.task.group else "a patient"
            raise InputError(f"{place}: {group} is split between folds.")
    return repeats


def _encode_predictors(
    settings: TaskSettings, table: ClinicalTable, rows: Mask, problems: Problems
) -> tuple[list[Predictor], FloatMatrix]:
    outcome_columns = {table.spelling(name) for name in settings.task.outcome_columns if table.has(name)}
    predictors = []
    columns = []
    for name in settings.predictors:
        with problems.collect():
            column = table.column(name, rows)
            if column.name in outcome_columns:
                raise InputError(
                    f'{column.place} defines task "{settings.name}", so add it to that task\'s `exclude_predictors`.'
                )
            predictor = define_predictor(name, column, settings.types.get(name), settings.fill.get(name), rows)
            columns.append(encode(predictor, column, rows))
            predictors.append(predictor)
    return predictors, np.array(columns).reshape(len(columns), len(rows)).T


def _optional_values(table: ClinicalTable, name: str | None, rows: Mask, problems: Problems) -> list[str]:
    with problems.collect():
        if name:
            return table.column(name, rows).values()
    return [""] * len(rows)


def _drop_unmeasured(
    units: Units, assays: Mapping[str, AssayIndex], kinds: Mapping[str, str], flow: Flow
) -> dict[str, Mask]:
    """Returns who has each assay. A row without any value is no measurement."""
    measured = {}
    for name, assay in assays.items():
        rows = units.rows[name]
        measured[name] = (rows != ABSENT) & measured_rows(assay, kinds[name], assay.holds_calls)[rows]
        has_another_sample = (rows == ABSENT) & np.isin(units.owners, assay.patients)
        flow.drop(has_another_sample, f"no {name} data from the chosen sample")
        flow.drop(~measured[name], f"no {name} data")
    return measured


def _selective_assays(measured: Mapping[str, Mask], labelled: Mask, labels: Labels) -> list[Finding]:
    findings = []
    for name, has_assay in measured.items():
        if labelled.any() and (p_value := association_p(has_assay[labelled], labels[labelled])) < LEVEL:
            fact = f"Who has {name} data is tied to the outcome (p = {p_value:.1g})"
            findings.append(Finding(f"{fact}, so the analysed patients are not typical."))
    return findings


def _overlap(measured: Mapping[str, Mask], labelled: Mask) -> dict[str, tuple[int, int]]:
    n_lacking = sum(~has_assay for has_assay in measured.values())
    return {
        name: (int(np.sum(labelled & has_assay)), int(np.sum(labelled & ~has_assay & (n_lacking == 1))))
        for name, has_assay in measured.items()
    }


def _lost_patients(flow: Flow, n_wanted: int, filtered: Collection[str]) -> list[Finding]:
    """`n_wanted` patients were left after the reasons `filtered`, which are the study's own choice."""
    n_analysed = int(flow.remaining.sum())
    if n_analysed >= n_wanted / 2:
        return []
    losses = {reason: len(patients) for reason, patients in flow.left_out.items() if reason not in filtered}
    largest = max(losses, key=losses.__getitem__)
    fact = f"Only {n_analysed:,} of {n_wanted:,} patients could be analysed, and they may not be typical."
    return [Finding(fact=fact, advice=f"The largest loss is of {losses[largest]:,}: {largest}.")]


def _sample_findings(units: Units, kept: list[int]) -> list[Finding]:
    findings = []
    n_patients = len({units.owners[row] for row in kept})
    if n_patients < len(kept):
        fact = f"The {len(kept):,} analysed are samples, from {n_patients:,} patients."
        findings.append(Finding(fact=fact, advice="A patient's samples were kept in one fold."))
    if tie := units.arbitrary_choice(kept):
        findings.append(tie)
    return findings


def _reading_notes(assay: AssayIndex, chosen: IndexArray, analysed: set[str]) -> dict[str, tuple[str, ...]]:
    """The assay's notes, and the analysed patients' other samples."""
    unused = sorted(set(range(len(assay.patients))).difference(chosen.tolist()))
    further = tuple(assay.samples[row] or assay.patients[row] for row in unused if assay.patients[row] in analysed)
    if not further:
        return assay.notes
    cause = f"samples set aside as {FURTHER}"
    return assay.notes | {cause: assay.notes.get(cause, ()) + further}


def define_task(settings: TaskSettings, table: ClinicalTable, assays: Mapping[str, AssayIndex]) -> TaskData:
    task = settings.task
    choice = SampleChoice(table, assays, settings.filters)
    unit = _unit(task, choice)
    units = choice.by_sample() if unit == "sample" else choice.by_patient()
    table = units.table
    flow = Flow(table.patients)
    for reason in dict.fromkeys(units.unfit.values()):
        flow.drop(np.array([units.unfit.get(patient) == reason for patient in units.owners]), reason)
    n_wanted = int(flow.remaining.sum())
    filtered = list(flow.left_out)

    problems = Problems()
    found = Labelled(np.zeros(len(table.patients), np.int8))
    with problems.collect():
        found = label_patients(table, task, settings.name, flow)
    labelled = flow.remaining.copy()
    for name, assay in assays.items():
        with problems.collect():
            _refuse_outcome_features(settings, name, assay)
    measured = _drop_unmeasured(units, assays, settings.kinds, flow)
    batches = _optional_values(table, settings.batch, flow.remaining, problems)
    families = _optional_values(table, task.group, flow.remaining, problems)
    predictors, clinical = _encode_predictors(settings, table, flow.remaining, problems)
    problems.raise_any()

    eligible = np.logical_and.reduce([np.ones(len(table.patients), bool), *measured.values()])
    if settings.drop_incomplete:
        incomplete = np.isnan(clinical).sum(axis=1) > 0
        flow.drop(incomplete, "a predictor is missing")
        eligible &= ~incomplete
    kept = np.flatnonzero(flow.remaining).tolist()
    patients = tuple(table.patients[row] for row in kept)
    owners = [units.owners[row] for row in kept]
    outcome = found.outcome(flow.remaining, eligible)
    groups = _groups([families[row] for row in kept], owners)
    _refuse_small_classes(settings, outcome, groups, flow, choice, unit)
    findings = [
        *_selective_assays(measured, labelled, found.labels),
        *_lost_patients(flow, n_wanted, filtered),
        *_sample_findings(units, kept),
    ]
    if settings.shuffle_seed is not None:
        outcome = outcome.shuffled(settings.shuffle_seed)
        findings = []
    filters = tuple((name, matcher.model_dump_json()) for name, matcher in settings.filters)
    return TaskData(
        patients=patients,
        outcome=outcome,
        groups=groups,
        batches=tuple(batches[row] for row in kept),
        predictors=tuple(predictors),
        clinical=clinical[kept],
        rows={name: rows[kept] for name, rows in units.rows.items()},
        imported_folds=_imported_folds(settings, patients, outcome, groups, flow),
        left_out=flow.left_out,
        overlap=_overlap(measured, labelled),
        n_features={name: len(assay.features) for name, assay in assays.items()},
        reading_notes={name: _reading_notes(assay, units.rows[name], set(owners)) for name, assay in assays.items()},
        findings=tuple(findings),
        clinical_reading=ClinicalReading(options=table.options, filters=filters, unit=unit),
        clinical_rows=tuple(tuple(rows[row] for row in kept) for rows in table.rows) if settings.external else (),
    )
