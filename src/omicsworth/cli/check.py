"""omicsworth check"""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from omicsworth.cohort.task import define_task
from omicsworth.cohort.task_data import TaskData
from omicsworth.errors import InputError, Problems, listing
from omicsworth.normalization.encoding import number_type
from omicsworth.normalization.omics import Recipe
from omicsworth.normalization.survey import survey
from omicsworth.pipeline import try_learners
from omicsworth.readers import download as downloading
from omicsworth.readers.assay import Assay
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.statistics.intervals import expected_half_width
from omicsworth.study.fields import CLINICAL
from omicsworth.study.naming import outcome_in_words
from omicsworth.workflow import costs
from omicsworth.workflow.demo import write_demo
from omicsworth.workflow.jobs.define_task import shape_of
from omicsworth.workflow.jobs.ingest import read_source
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.task_plan import TaskPlan

SCALES = {
    "calls": "calls",
    "centred": "centred values",
    "linear": "counts or raw intensities",
    "bounded": "log intensities or proportions",
}


def _predictor_lines(task: TaskData) -> Iterator[str]:
    for predictor, values in zip(task.predictors, task.clinical.T, strict=True):
        known = values[~np.isnan(values)]
        own_type = number_type(known) if predictor.type == "number" else predictor.type
        detail = (
            listing(predictor.spellings, 6)
            if predictor.levels
            else f"{known.min():g} to {known.max():g}"
            if len(known)
            else ""
        )
        detail = detail if len(np.unique(known)) > 1 else "does not vary, so it is not used"
        yield f"{predictor.name}: {own_type}, {detail}" + f"; {len(values) - len(known)} missing" * (
            len(known) < len(values)
        )


def _assay_lines(plan: TaskPlan, task: TaskData, assays: Mapping[str, Assay]) -> Iterator[str]:
    for name, assay in assays.items():
        measured, lost = task.overlap[name]
        yield (
            f"{name}: {len(assay.features):,} features; {measured:,} labelled patients have it, and it alone "
            f"costs {lost:,}"
        )
        found, recipe = survey(assay.values, task.rows[name]), Recipe(**dict(plan.normalize.recipes[name]))
        try:
            steps = recipe.steps(found.scale)
        except InputError as problem:
            raise InputError(f'Modality "{name}" of cohort "{plan.cohort_name}": {problem}') from None
        used = {
            f"impute {found.n_missing:,} values by the {'median' if steps.median else 'mean'}": found.n_missing,
            "log2(x + 1)": steps.log,
            "intensity filter": steps.filter,
            "clip outliers": recipe.clip and found.scale != "calls",
            "ComBat": steps.combat,
            "rescale": True,
        }
        yield f"  {SCALES[found.scale]}: {', '.join(step for step, is_used in used.items() if is_used)}"
        yield from (
            f"  {len(items):,} {cause}: {listing(items, 2)}" for cause, items in task.reading_notes[name].items()
        )


def _describe(plan: TaskPlan, task: TaskData, assays: Mapping[str, Assay]) -> str:
    counts = ", ".join(f"{count:,} {name}" for name, count in task.outcome.counts().items())
    flow = [f"{len(task.outcome) + sum(map(len, task.left_out.values())):>6,} in the clinical table"]
    flow += [f"{-len(patients):>6,} {reason}" for reason, patients in task.left_out.items()]
    flow.append(f"{len(task.outcome):>6,} analysed: {counts}")
    parts = {
        "Patients": flow,
        "Predictors": list(_predictor_lines(task)),
        "Assays": list(_assay_lines(plan, task, assays)),
        "Precision": [
            f"An AUC near 0.75 will have a 95% interval of about ±{expected_half_width(task.outcome, task.groups):.2f}."
        ],
        "Warnings": list(task.warnings),
    }
    lines = [f"{plan.cohort_name} / {plan.name}: {outcome_in_words(plan.task)}"]
    return "\n".join(
        lines
        + [line for title, own in parts.items() if own for line in (f"  {title}", *(f"    {text}" for text in own))]
    )


def _check_cohort(plan: Plan, cohort: str, shapes: costs.Shapes, problems: Problems) -> Iterator[str]:
    tables: dict[str, ClinicalTable | Assay] = {}
    for source in (own for own in plan.used_sources if own.cohort_name == cohort):
        clinical = tables.get(CLINICAL)
        with problems.collect():
            if source.download and not source.download.path.exists():
                yield (
                    f"{cohort} / {source.name} is not checked: {source.download.url} has not been downloaded. Add "
                    "--download."
                )
            elif (settings := source.settings) and (source.name == CLINICAL or clinical):
                tables[source.name] = read_source(
                    settings, clinical if isinstance(clinical, ClinicalTable) else None, None
                )[0]
    if not isinstance(clinical := tables.get(CLINICAL), ClinicalTable):
        return
    indexes = {name: own.index() for name, own in tables.items() if isinstance(own, Assay)}
    for task in (own for own in plan.tasks.values() if own.cohort_name == cohort and not own.control_of):
        assays = {name: own for name in task.assays if isinstance(own := tables.get(name), Assay)}
        own_indexes = {name: indexes[name] for name in assays}
        with problems.collect():
            data = define_task(task.define_task, clinical, own_indexes)
            if len(assays) == len(task.assays):
                shapes.measured[cohort, task.name] = shape_of(data, own_indexes)
                yield _describe(task, data, assays)


def _cost_table(plan: Plan, shapes: costs.Shapes) -> str:
    jobs, seconds, memory, disk = Counter[str](), Counter[str](), Counter[str](), 0.0
    for rule, count, cost in shapes.jobs():
        jobs[rule] += count
        seconds[rule] += round(count * cost.seconds)
        memory[rule], disk = (
            max(memory[rule], costs.memory_request(cost, 1, plan.study.cluster)),
            disk + count * cost.disk_mb,
        )
    lines = [f"{'rule':18}{'jobs':>8}{'core-hours':>12}{'MB requested':>14}"]
    lines += [f"{rule:18}{jobs[rule]:>8,}{seconds[rule] / 3600:>12.3f}{memory[rule]:>14,}" for rule in jobs]
    lines.append(f"{'total':18}{jobs.total():>8,}{seconds.total() / 3600:>12.3f}{max(memory.values()):>14,}")
    lines.append(
        f"About {disk:,.0f} MB of disk. These are estimates for a recent processor; SLURM adds about 3 s to each job."
    )
    assumed = [
        task
        for task in plan.tasks.values()
        if not shapes.shape(task).is_measured and any(not task.cohort.modalities[name].shape for name in task.assays)
    ]
    return "\n".join(
        lines
        + ["Assays without data or a `shape` are taken to be {} × {:,}.".format(*costs.ASSUMED_SHAPE)] * bool(assumed)
    )


def check(study: Path, download: bool) -> None:
    plan, problems = Plan.of_file(study), Problems()
    if plan.is_demo and not all(path.exists() for source in plan.used_sources for path in source.paths):
        write_demo(plan.folder)
    for path, wanted in plan.downloads.items():
        if download and not path.exists():
            with problems.collect():
                downloading.download(wanted)
    with problems.collect():
        plan.all_settings()
    with problems.collect():
        try_learners(next(iter(plan.tasks.values())))
    shapes = costs.Shapes(plan)
    descriptions = [
        text for cohort in sorted(plan.study.cohorts) for text in _check_cohort(plan, cohort, shapes, problems)
    ]
    problems.raise_any()
    left_out = [f"Left out, because the file is absent: {source}" for source in plan.left_out]
    print(*descriptions, *left_out, _cost_table(plan, shapes), sep="\n\n")
