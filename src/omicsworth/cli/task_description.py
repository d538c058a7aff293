"""A task in words, as `omicsworth check` shows it."""

from collections.abc import Iterator

import numpy as np

from omicsworth.cohort.task_data import TaskData
from omicsworth.cohort.task_inputs import TaskInputs
from omicsworth.errors import listing
from omicsworth.normalization.encoding import number_type
from omicsworth.normalization.recipe import Steps, choose_steps
from omicsworth.normalization.survey import Survey, survey
from omicsworth.statistics.intervals import expected_half_width
from omicsworth.study.naming import outcome_in_words
from omicsworth.workflow.task_plan import TaskPlan

MOST_REPLICATE_SETS = 20
SCALES = {
    "calls": "calls",
    "centred": "centred values",
    "linear": "counts or raw intensities",
    "bounded": "log intensities or proportions",
}


def _patient_lines(task: TaskData) -> Iterator[str]:
    n_analysed = len(task.patients)
    yield f"{n_analysed + sum(map(len, task.left_out.values())):>6,} in the clinical table"
    for reason, patients in task.left_out.items():
        yield f"{-len(patients):>6,} {reason}"
    counts = ", ".join(f"{count:,} {name}" for name, count in task.outcome.counts().items())
    yield f"{n_analysed:>6,} analysed: {counts}"


def _predictor_lines(task: TaskData) -> Iterator[str]:
    for predictor, values in zip(task.predictors, task.clinical.T, strict=True):
        known = values[~np.isnan(values)]
        if len(np.unique(known)) < 2:
            detail = "does not vary, so it is not used"
        elif predictor.levels:
            detail = listing(predictor.spellings, 6)
        else:
            detail = f"{known.min():g} to {known.max():g}"
        if len(known) < len(values):
            detail += f"; {len(values) - len(known)} missing"
        yield f"{predictor.name}: {number_type(known) if predictor.type == 'number' else predictor.type}, {detail}"


def _steps_in_words(steps: Steps, found: Survey) -> Iterator[str]:
    n_below = found.n_below.sum() + (found.n_zeros.sum() if steps.zero_is_gap else 0)
    n_missing = found.n_gaps.sum() - found.n_below.sum()
    if steps.count_base:
        yield "undo the log of the reads"
    if steps.depth:
        yield "even out the depth of the libraries"
    if n_missing:
        yield f"impute {n_missing:,} values by the {'median' if steps.median else 'mean'}"
    if n_below:
        yield f"take {n_below:,} values as below detection"
    if steps.mark_gaps and n_missing + n_below:
        yield "mark gaps that are not random"
    if steps.log:
        yield "log2(x + 1)"
    if steps.straighten:
        yield "log" if steps.scale == "linear" else "reduce the skew"
    if steps.filter:
        yield "intensity filter"
    if steps.clip:
        yield "clip outliers"
    if steps.combat:
        yield "ComBat"
    yield "rescale"


def _assay_lines(plan: TaskPlan, inputs: TaskInputs) -> Iterator[str]:
    task = inputs.task
    for name, assay in inputs.assays.items():
        measured, lost = task.overlap[name]
        yield (
            f"{name}: {len(assay.features):,} features; {measured:,} labelled patients have it, and it alone "
            f"costs {lost:,}"
        )
        found = survey(assay.values, task.rows[name])
        steps = choose_steps(plan.screen_task.recipes[name], found)
        yield f"  {SCALES[steps.scale]}: {', '.join(_steps_in_words(steps, found))}"
        for cause, items in task.reading_notes[name].items():
            yield f"  {len(items):,} {cause}: {listing(items, 2)}"


def _replicate_lines(task: TaskData) -> Iterator[str]:
    yield from map(" = ".join, task.replicates[:MOST_REPLICATE_SETS])
    if len(task.replicates) > MOST_REPLICATE_SETS:
        yield f"and {len(task.replicates) - MOST_REPLICATE_SETS:,} more sets"


def describe_task(plan: TaskPlan, inputs: TaskInputs) -> str:
    task = inputs.task
    half_width = expected_half_width(task.outcome, task.groups)
    parts = {
        "Patients": list(_patient_lines(task)),
        "Predictors": list(_predictor_lines(task)),
        "Assays": list(_assay_lines(plan, inputs)),
        "Precision": [f"An AUC near 0.75 will have a 95% interval of about ±{half_width:.2f}."],
        "Warnings": list(task.warnings),
        "Replicates": list(_replicate_lines(task)),
    }
    lines = [f"{plan.cohort_name} / {plan.name}: {outcome_in_words(plan.task)}"]
    for title, texts in parts.items():
        if texts:
            lines += [f"  {title}", *(f"    {text}" for text in texts)]
    return "\n".join(lines)
