"""The job plan, which follows from the study file alone: which sources are read and which tasks run."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from omicsworth.errors import InputError, Problems
from omicsworth.readers.locations import Download
from omicsworth.study.fields import CLINICAL, narrowed
from omicsworth.study.loading import parse_study, read_yaml
from omicsworth.study.model_plan import ModelPlan
from omicsworth.study.options import Protocol
from omicsworth.study.settings import CompareSettings, ReportSettings, Settings
from omicsworth.workflow.bundle import DEMO_STUDY
from omicsworth.workflow.frozen import Frozen
from omicsworth.workflow.layout import Layout
from omicsworth.workflow.source_plan import SourcePlan
from omicsworth.workflow.task_plan import StudyContext, TaskPlan


class Plan:
    """`options` are the content of the study file at `path`."""

    def __init__(self, options: Mapping[str, Any], path: Path) -> None:
        self.path = path
        self.study = parse_study(options, path)
        self.is_demo = path.resolve() == DEMO_STUDY.resolve()
        folder = path.parent.resolve()
        # Relative where possible, so that moving a project with its results redoes nothing.
        self.folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        self.layout = Layout(Path(self.study.output).expanduser())
        self.sources: dict[tuple[str, str], SourcePlan] = {}
        self.left_out: list[str] = []
        self._frozen: dict[tuple[str, str], Frozen] = {}
        for cohort_name in sorted(self.study.cohorts):
            self._add_sources(cohort_name)
        self.tasks = {(task.cohort_name, task.name): task for task in self._tasks() if task.kinds}
        if not self.tasks:
            raise InputError(f"{path}: no task has its data. Absent: {', '.join(self.left_out)}.")

    @staticmethod
    def of_file(path: Path) -> "Plan":
        return Plan(read_yaml(path), path)

    def _add_sources(self, cohort_name: str) -> None:
        names = [CLINICAL, *sorted(self.study.cohorts[cohort_name].modalities)]
        sources = [SourcePlan(self.study, self.folder, self.is_demo, cohort_name, name) for name in names]
        for source in sources:
            if source.is_absent:
                self.left_out.append(f"{cohort_name}/{source.name}: {source.paths[0]}")
            elif not sources[0].is_absent:
                self.sources[cohort_name, source.name] = source

    def _tasks(self) -> Iterator[TaskPlan]:
        models_for = cache(lambda kinds: ModelPlan(self.study, dict(kinds)))
        context = StudyContext(study=self.study, folder=self.folder, sources=self.sources, models_for=models_for)
        for name, cohort in sorted(self.study.cohorts.items()):
            if (name, CLINICAL) not in self.sources or (cohort.validates or name, CLINICAL) not in self.sources:
                continue
            n_controls = 0 if cohort.validates else self.study.negative_control
            for task in sorted(cohort.tasks):
                for control in range(n_controls + 1):
                    yield TaskPlan(context, name, task, control)

    @property
    def used_sources(self) -> list[SourcePlan]:
        used = {(task.cohort_name, name) for task in self.tasks.values() for name in (CLINICAL, *task.assays)}
        return [source for key, source in self.sources.items() if key in used]

    @property
    def downloads(self) -> dict[Path, Download]:
        """Where sources share a file, any checksum that one of them gives applies."""
        wanted = [source.download for source in self.used_sources if source.download]
        return {download.path: download for download in sorted(wanted, key=lambda download: bool(download.sha256))}

    @cached_property
    def compare(self) -> CompareSettings:
        return CompareSettings(
            seed=self.study.seed,
            protocol_name=Path(self.study.protocol).stem,
            protocol=narrowed(self.study, Protocol),
            tasks=[task.outline() for task in self.tasks.values() if not task.is_external],
            left_out=self.left_out,
        )

    @cached_property
    def report(self) -> ReportSettings:
        cohorts = dict.fromkeys(task.cohort for task in self.compare.tasks)
        return ReportSettings(**dict(self.compare), title=self.study.title or ", ".join(cohorts))

    def frozen(self, settings: Settings) -> Frozen:
        key = settings.scope, settings.stage
        if key not in self._frozen:
            self._frozen[key] = Frozen(settings)
        return self._frozen[key]

    def check_models(self) -> None:
        problems = Problems()
        for task in self.tasks.values():
            with problems.collect():
                try:
                    task.check_models()
                except InputError as problem:
                    raise InputError(f"{self.path}: {problem}") from None
        problems.raise_any()

    def all_settings(self) -> list[Frozen]:
        """Raises one error for every missing file and every model that cannot be fitted or saved."""
        problems = Problems()
        found: list[Settings] = []
        for source in self.used_sources:
            with problems.collect():
                found.append(source.settings)
        for task in self.tasks.values():
            with problems.collect():
                found += [task.settings(stage) for stage in task.stages]
        with problems.collect():
            self.check_models()
        problems.raise_any()
        return [self.frozen(settings) for settings in (*found, self.compare, self.report)]
