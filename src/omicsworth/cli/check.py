"""omicsworth check"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from omicsworth.cli.task_description import describe_task
from omicsworth.cohort.task import define_task
from omicsworth.errors import Problems
from omicsworth.pipeline import CohortTables, prepare_task, try_learners
from omicsworth.readers import download as downloading
from omicsworth.readers.assay import Assay
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.study.fields import CLINICAL
from omicsworth.workflow import costs
from omicsworth.workflow.demo import write_demo
from omicsworth.workflow.jobs.define_task import shape_of
from omicsworth.workflow.jobs.ingest import read_source
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.source_plan import SourcePlan


def _is_pending(source: SourcePlan) -> bool:
    return source.download is not None and not source.download.path.exists()


def _read_cohort(sources: list[SourcePlan], problems: Problems) -> CohortTables | None:
    """As much as can be read. No assay can be without the clinical table, which comes first."""
    clinical = None
    assays = {}
    for source in sources:
        with problems.collect():
            settings = source.settings
            if _is_pending(source) or (source.name != CLINICAL and clinical is None):
                continue
            table = read_source(settings, clinical, None)[0]
            if isinstance(table, ClinicalTable):
                clinical = table
            elif isinstance(table, Assay):
                assays[source.name] = table
    return None if clinical is None else CohortTables(clinical, assays)


def _check_cohort(plan: Plan, cohort: str, shapes: costs.Shapes, problems: Problems) -> Iterator[str]:
    sources = [source for source in plan.used_sources if source.cohort_name == cohort]
    for source in sources:
        if source.download and _is_pending(source):
            url = source.download.url
            yield f"{cohort} / {source.name} is not checked: {url} has not been downloaded. Add --download."
    tables = _read_cohort(sources, problems)
    if tables is None:
        return
    indexes = {name: assay.index() for name, assay in tables.assays.items()}
    for task in plan.tasks.values():
        if task.cohort_name != cohort or task.control_of:
            continue
        readable = {name: indexes[name] for name in task.assays if name in indexes}
        with problems.collect():
            if len(readable) < len(task.assays):
                # The task cannot be described, but its other mistakes can be found already.
                define_task(task.define_task, tables.clinical, readable)
                continue
            inputs = prepare_task(task, tables)
            shapes.measured[cohort, task.name] = shape_of(inputs.task, readable)
            yield describe_task(task, inputs)


def _cost_table(plan: Plan, shapes: costs.Shapes) -> str:
    jobs = Counter[str]()
    seconds = Counter[str]()
    memory = Counter[str]()
    disk = 0.0
    for rule, count, cost in shapes.jobs():
        jobs[rule] += count
        seconds[rule] += round(count * cost.seconds)
        memory[rule] = max(memory[rule], costs.memory_request(cost, 1, plan.study.cluster))
        disk += count * cost.disk_mb
    lines = [f"{'rule':18}{'jobs':>8}{'core-hours':>12}{'MB requested':>14}"]
    lines += [f"{rule:18}{jobs[rule]:>8,}{seconds[rule] / 3600:>12.3f}{memory[rule]:>14,}" for rule in jobs]
    lines.append(f"{'total':18}{jobs.total():>8,}{seconds.total() / 3600:>12.3f}{max(memory.values()):>14,}")
    lines.append(
        f"About {disk:,.0f} MB of disk. These are estimates for a recent processor; SLURM adds about 3 s to each job."
    )
    unmeasured = [task for task in plan.tasks.values() if not shapes.shape(task).is_measured]
    if any(not task.cohort.modalities[name].shape for task in unmeasured for name in task.assays):
        lines.append("Assays without data or a `shape` are taken to be {} × {:,}.".format(*costs.ASSUMED_SHAPE))
    return "\n".join(lines)


def check(study: Path, download: bool) -> None:
    plan = Plan.of_file(study)
    problems = Problems()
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
    descriptions: list[str] = []
    for cohort in sorted(plan.study.cohorts):
        descriptions += _check_cohort(plan, cohort, shapes, problems)
    problems.raise_any()
    left_out = [f"Left out, because the file is absent: {source}" for source in plan.left_out]
    print(*descriptions, *left_out, _cost_table(plan, shapes), sep="\n\n")
