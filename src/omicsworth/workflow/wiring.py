"""What the rules ask of the plan, as functions of a job's wildcards."""

import gc
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from omicsworth.errors import InputError
from omicsworth.study.fields import CLINICAL
from omicsworth.study.fold_names import FINAL, repeat_of
from omicsworth.study.loading import read_yaml
from omicsworth.study.settings import Settings
from omicsworth.workflow import costs
from omicsworth.workflow.frozen import Frozen
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.task_plan import TaskPlan

STUDY_STAGES = ("compare", "report")
Function = TypeVar("Function", bound=Callable[..., Any])
CHANGED = "The study changed after this job was queued, so it has not run. Start the workflow again."


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake would bury a user's mistake in a traceback."""
    try:
        yield
    except InputError as problem:
        print(problem, file=sys.stderr)
        raise SystemExit(2) from None


def _presigned(function: Function) -> Function:
    """Snakemake inspects a function's signature at each call, which is slow unless the signature is stored."""
    function.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return function


def one_of(names: Sequence[str]) -> str:
    """A wildcard constraint."""
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


class Wiring:
    """`in_job` is set where a cluster job parses the workflow again, and needs only its own part of the plan."""

    def __init__(self, config: Mapping[str, Any], study_files: Sequence[Path], in_job: bool) -> None:
        # A large graph is millions of lasting objects, which the collector would otherwise keep walking.
        gc.set_threshold(100_000)
        with plain_errors():
            for path in study_files:
                read_yaml(Path(path))
            path = Path(study_files[-1]) if study_files else Path("study.yaml")
            self.plan = Plan(config, path)
            self.layout = self.plan.layout
            self._in_job = in_job
            self._shapes = costs.Shapes(self.plan)
            if not in_job:
                self.settings_files  # noqa: B018 (finds missing files before any job starts)

    def _path_of(self, frozen: Frozen) -> str:
        return self.layout.settings(frozen.scope, frozen.file_name)

    @cached_property
    def settings_files(self) -> dict[str, Frozen]:
        return {self._path_of(frozen): frozen for frozen in self.plan.all_settings()}

    def task(self, wildcards: Any) -> TaskPlan:
        task = self.plan.tasks.get((wildcards.cohort, wildcards.task))
        if task is None:
            unknown = f'The study has no task "{wildcards.task}" in cohort "{wildcards.cohort}".'
            with plain_errors():
                raise InputError(CHANGED if self._in_job else unknown)
        return task

    def _settings(self, stage: str, wildcards: Any) -> Settings:
        if stage in STUDY_STAGES:
            return getattr(self.plan, stage)
        if stage == "ingest":
            return self.plan.sources[wildcards.cohort, wildcards.get("name", CLINICAL)].settings
        return self.task(wildcards).settings(stage)

    def settings_for(self, stage: str) -> Callable[[Any], str]:
        def path(wildcards: Any) -> str:
            file = self._path_of(self.plan.frozen(self._settings(stage, wildcards)))
            if self._in_job and not Path(file).exists():
                with plain_errors():
                    raise InputError(CHANGED)
            return file

        return _presigned(path)

    def settings_text(self, wildcards: Any, output: Any) -> str:
        return self.settings_files[str(output[0])].text

    def origins(self, wildcards: Any) -> list[str]:
        """Only what a rule makes. A user's own files are followed by content, through the settings."""
        source = self.plan.sources[wildcards.cohort, wildcards.get("name", CLINICAL)]
        return list(map(str, source.paths)) if source.is_made_by_a_rule else []

    @cached_property
    def assays(self) -> Callable[[Any], list[str]]:
        return _presigned(
            lambda wildcards: [self.layout.data(wildcards.cohort, name) for name in self.task(wildcards).assays]
        )

    def indexes(self, wildcards: Any) -> list[str]:
        return [self.layout.data(wildcards.cohort, f"{name}.index") for name in self.task(wildcards).assays]

    @cached_property
    def normalization(self) -> Callable[[Any], str]:
        def path(wildcards: Any) -> str:
            return self.layout.fold(wildcards.cohort, wildcards.task, repeat_of(wildcards.fold), "normalization.h5")

        return _presigned(path)

    def fold_scores(self, wildcards: Any) -> list[str]:
        return [
            self.layout.fold(wildcards.cohort, wildcards.task, fold, "scores.h5") for fold in self.task(wildcards).folds
        ]

    def developed_models(self, wildcards: Any) -> str:
        return self.layout.fold(self.task(wildcards).cohort.validates or "", wildcards.task, FINAL, "headline.h5")

    def per_task(self, file_name: str, chosen: Callable[[TaskPlan], bool]) -> Callable[[Any], list[str]]:
        return lambda _: [self.layout.task(*key, file_name) for key, task in self.plan.tasks.items() if chosen(task)]

    def everything(self, _wildcards: Any) -> list[str]:
        """Snakemake looks for a missing file only if it is asked for, so the target names each that must exist."""
        files = [
            f"{self.layout.root}/{name}" for name in ("report.html", "tables/performance.tsv", "tables/verdicts.tsv")
        ]
        for key, task in self.plan.tasks.items():
            files += [self.layout.fold(*key, fold, "scores.h5") for fold in task.all_folds]
            if not task.is_external:
                files.append(self.layout.predictions(*key))
            if task.has_model:
                files.append(self.layout.model(*key))
        return [*self.settings_files, *files]

    def _cost(self, stage: str, wildcards: Any) -> costs.Cost:
        if stage == "ingest":
            return self._shapes.ingest_cost(self.plan.sources[wildcards.cohort, wildcards.name])
        if stage in STUDY_STAGES:
            return self._shapes.study_cost()
        return self._shapes.cost(self.task(wildcards), stage)

    def memory_for(self, stage: str) -> Callable[[Any, int], int]:
        return _presigned(
            lambda wildcards, attempt: costs.memory_request(
                self._cost(stage, wildcards), attempt, self.plan.study.cluster
            )
        )

    def minutes_for(self, stage: str) -> Callable[[Any, int], int]:
        return _presigned(
            lambda wildcards, attempt: costs.minutes_request(
                self._cost(stage, wildcards), attempt, self.plan.study.cluster
            )
        )

    def threads_for(self, stage: str) -> Callable[[Any], int]:
        return _presigned(
            lambda wildcards: costs.threads_request(self._cost(stage, wildcards), self.plan.study.cluster)
        )
