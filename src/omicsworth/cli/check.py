"""omicsworth check"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from omicsworth.cli.task_description import describe_task
from omicsworth.cohort.task import define_task
from omicsworth.errors import Problems, listing
from omicsworth.model.scoring import MOST_ABSENT
from omicsworth.pipeline import CohortTables, SourceReader, prepare_task, try_learners
from omicsworth.readers import download as downloading
from omicsworth.readers.assay import AssayIndex
from omicsworth.readers.feature_matching import absent_features
from omicsworth.study.fields import CLINICAL
from omicsworth.workflow import costs
from omicsworth.workflow.demo import write_demo
from omicsworth.workflow.jobs.define_task import shape_of
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.source_plan import SourcePlan

Indexes = dict[tuple[str, str], AssayIndex]
"""By cohort and modality."""


def _is_pending(source: SourcePlan) -> bool:
    return source.download is not None and not source.download.path.exists()


def _read_cohort(plan: Plan, sources: list[SourcePlan], problems: Problems) -> CohortTables | None:
    """As much as can be read. No assay can be without the clinical table, which comes first."""
    reader = SourceReader(plan)
    tables = {}
    for source in sources:
        needed = [plan.sources[other, name] for other in source.shared_with for name in (CLINICAL, source.name)]
        if not any(map(_is_pending, [source, *needed])) and (source.name == CLINICAL or CLINICAL in tables):
            with problems.collect():
                tables[source.name] = reader.read(source.cohort_name, source.name)
    return CohortTables(tables.pop(CLINICAL), tables) if CLINICAL in tables else None


def _feature_comparisons(plan: Plan, indexes: Indexes) -> Iterator[str]:
    """What each validation cohort lacks of the features that the models will be fitted on."""
    for (cohort, name), index in indexes.items():
        origin = plan.study.cohorts[cohort].validates or ""
        if (origin, name) not in indexes:
            continue
        trained = indexes[origin, name]
        if absent := absent_features(trained, index):
            n_features = len(trained.features)
            if len(absent) == n_features:
                way_out = f"It has {listing(index.features, 2)}. Name the column of matching names with `id`."
            else:
                n_shared = n_features - len(absent)
                way_out = f'To train on the shared {n_shared:,}, set `shared_features: true` in cohort "{cohort}".'
            yield (
                f"Warning: {len(absent):,} of {n_features:,} features of {origin} / {name} are absent from cohort "
                f'"{cohort}": {listing(absent)}. A model that lacks more than {MOST_ABSENT:.0%} of its features there '
                f"is not validated. {way_out}"
            )


def _check_cohort(
    plan: Plan, cohort: str, shapes: costs.Shapes, all_indexes: Indexes, problems: Problems
) -> Iterator[str]:
    """Describes its tasks, and adds to `shapes` and `all_indexes`."""
    sources = [source for source in plan.used_sources if source.cohort_name == cohort]
    for source in sources:
        if source.download and _is_pending(source):
            url = source.download.url
            yield f"{cohort} / {source.name} is not checked: {url} has not been downloaded. Add --download."
    tables = _read_cohort(plan, sources, problems)
    if tables is None:
        return
    indexes = {name: assay.index() for name, assay in tables.assays.items()}
    all_indexes |= {(cohort, name): index for name, index in indexes.items()}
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
    indexes: Indexes = {}
    for cohort in sorted(plan.study.cohorts):
        descriptions += _check_cohort(plan, cohort, shapes, indexes, problems)
    descriptions += _feature_comparisons(plan, indexes)
    problems.raise_any()
    left_out = [f"Left out, because the file is absent: {source}" for source in plan.left_out]
    print(*descriptions, *left_out, _cost_table(plan, shapes), sep="\n\n")
