"""omicsworth status"""

import os
import re
import shlex
import shutil
import socket
import subprocess
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from omicsworth.core import storage
from omicsworth.errors import InputError
from omicsworth.study.fold_names import repeat_of
from omicsworth.workflow.layout import FOLD_STAGES
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.task_plan import TaskPlan

STATES = ("done", "running", "waiting", "outdated", "failed", "damaged")
"""From best to worst."""
BROKEN = ("failed", "damaged")
MOST_DETAILS = 20


class Finding(NamedTuple):
    """The state of one output. Only one that is outdated or broken names its file."""

    state: str
    file: str = ""
    cause: str = ""
    log: str = ""


def _slurm_state(job: str) -> str:
    """The accounting database still knows a job that the queue has forgotten."""
    for program, *options in (("squeue", "-h", "-t", "all", "-o", "%T"), ("sacct", "-nXP", "-o", "State")):
        if shutil.which(program):
            answer = subprocess.run([program, *options, "-j", job], capture_output=True, text=True, check=False).stdout
            if answer.split():
                return answer.split()[0]
    return ""


def _is_alive(process: int) -> bool:
    try:
        os.getpgid(process)
    except ProcessLookupError:
        return False
    return True


def _from_log(file: str, log: Path) -> Finding:
    """Why an output is not there."""
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    if failure := re.search(r"^failed: (.*)", text, re.MULTILINE):
        return Finding("failed", file=file, cause=failure[1], log=str(log))
    started = re.match(r"started on (\S+) as process (\d+), SLURM job (\d+|none)", text)
    if not started or re.search("^finished", text, re.MULTILINE):
        return Finding("waiting")
    host, process, job = started.groups()
    state = _slurm_state(job) if job != "none" else ""
    runs_here = job == "none" and host == socket.gethostname() and _is_alive(int(process))
    if runs_here or state in ("RUNNING", "COMPLETING"):
        return Finding("running")
    cause = f"SLURM job {job} ended as {state}" if state else f"the job on {host} was killed"
    if state in ("", "FAILED"):
        cause += ", without an error of its own: was it out of memory?"
    else:
        cause += "."
    return Finding("failed", file=file, cause=cause, log=str(log))


class _Inspector:
    def __init__(self, plan: Plan) -> None:
        self._layout = plan.layout
        self._current = {frozen.step: frozen.digest for frozen in plan.all_settings()}
        self.file = cache(self._file)

    def _file(self, file: str, log: str) -> Finding:
        if not Path(file).exists():
            return _from_log(file, Path(log))
        try:
            lineage = storage.read_lineage(Path(file))
        except InputError as problem:
            return Finding("damaged", file, str(problem))
        changed = [step for step, digest in lineage.items() if self._current.get(step, digest) != digest]
        if changed:
            return Finding("outdated", file, f"{min(changed)} has changed since.")
        return Finding("done")

    def shared(self, task: TaskPlan) -> list[Finding]:
        """The files that all of a task's folds need."""
        cohort = task.cohort_name
        layout = self._layout
        names = ["clinical", *task.assays, *(f"{name}.index" for name in task.assays)]
        found = [
            self.file(layout.data(cohort, name), layout.log(f"ingest/{cohort}/{name.partition('.')[0]}"))
            for name in names
        ]
        return [
            *found,
            self._task_file(task, "define_task", "patients.h5"),
            self._task_file(task, "screen_task", "task.h5"),
        ]

    def later(self, task: TaskPlan) -> list[Finding]:
        """The files that are made from a task's folds."""
        files = {"aggregate": "summary.h5", "save_model": "final.h5", "validate_model": "validation.h5"}
        return [self._task_file(task, stage, files[stage]) for stage in task.stages if stage in files]

    def fold(self, task: TaskPlan, fold: str) -> Finding:
        """The worst state among a fold's files. Once its scores are done, only damage to the others matters."""
        found = [self._fold_file(task, repeat_of(fold), "normalize", "normalization.h5")]
        found += [self._fold_file(task, fold, stage, name) for stage, name in FOLD_STAGES.items()]
        scores = found[-1]
        if scores.state != "done":
            return max(found, key=lambda finding: STATES.index(finding.state))
        return next((finding for finding in found if finding.state == "damaged"), scores)

    def _task_file(self, task: TaskPlan, stage: str, name: str) -> Finding:
        path = partial(self._layout.task, task.cohort_name, task.name)
        return self.file(path(name), path(f"{stage}.log"))

    def _fold_file(self, task: TaskPlan, place: str, stage: str, name: str) -> Finding:
        path = partial(self._layout.fold, task.cohort_name, task.name, place)
        return self.file(path(name), path(f"{stage}.log"))


def _rerun_command(study: Path, finding: Finding, target: str) -> str:
    # Snakemake takes a damaged or outdated file for done unless it is forced.
    forced = ["--forcerun", finding.file] if finding.state != "failed" else []
    return shlex.join(["omicsworth", "run", str(study), "--rerun-incomplete", *forced, "--", target])


def _survey_tasks(plan: Plan, inspector: _Inspector) -> dict[Finding, str]:
    """Print how many folds of each task are in each state. Returns the problems, each with the target to rerun."""
    problems: dict[Finding, str] = {}
    width = max(len("/".join(key)) for key in plan.tasks)
    print(f"{'folds':{width}}", *(f"{state:>8}" for state in STATES))
    for key, task in plan.tasks.items():
        folds = {plan.layout.fold(*key, fold, "scores.h5"): inspector.fold(task, fold) for fold in task.all_folds}
        counts = Counter(finding.state for finding in folds.values())
        print(f"{'/'.join(key):{width}}", *(f"{counts[state]:>8}" for state in STATES))
        # When most folds are outdated the study has just changed, which is no problem.
        few_are_outdated = 0 < counts["outdated"] < counts["done"]
        reported = (*BROKEN, "outdated") if few_are_outdated else BROKEN
        others = [(finding.file, finding) for finding in inspector.shared(task) + inspector.later(task)]
        for target, finding in [*others, *folds.items()]:
            if finding.state in reported:
                problems.setdefault(finding, target)
    return problems


def _print_problems(study: Path, problems: dict[Finding, str]) -> None:
    for finding, target in list(problems.items())[:MOST_DETAILS]:
        print(f"\n{finding.state}: {finding.file}")
        print(f"  cause: {finding.cause}")
        if finding.log:
            print(f"  log:   {finding.log}")
        print(f"  rerun: {_rerun_command(study, finding, target)}")
    if len(problems) > MOST_DETAILS:
        print(f"\nAnd {len(problems) - MOST_DETAILS} more.")


def status(study: Path) -> int:
    """Returns 1 if something needs the user's attention."""
    plan = Plan.of_file(study)
    inspector = _Inspector(plan)
    problems = _survey_tasks(plan, inspector)
    tables = inspector.file(f"{plan.layout.root}/data/tables.h5", plan.layout.log("compare"))
    page = Path(plan.layout.root, "report.html")
    report = Finding("done") if page.exists() else _from_log(str(page), Path(plan.layout.log("report")))
    for finding in (tables, report):
        if finding.state in BROKEN:
            problems[finding] = finding.file
    _print_problems(study, problems)
    if report.state == "done" and tables.state == "done" and not problems:
        print(f"\nThe report is {page}")
    else:
        resume = shlex.join(["omicsworth", "run", str(study), "--rerun-incomplete"])
        print(f"\nTo finish the study: {resume} (on a cluster, add --profile slurm)")
    return 1 if problems else 0
