"""omicsworth status"""

import os
import re
import shlex
import shutil
import socket
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from omicsworth.core import storage
from omicsworth.errors import InputError
from omicsworth.study.fold_names import repeat_of
from omicsworth.workflow.layout import FOLD_STAGES
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.task_plan import TaskPlan

STATES = ("done", "running", "waiting", "outdated", "failed", "damaged")
MOST_DETAILS = 20


class Finding(NamedTuple):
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
        return Finding("failed", file, failure[1], str(log))
    started = re.match(r"started on (\S+) as process (\d+), SLURM job (\d+|none)", text)
    if not started or re.search("^finished", text, re.MULTILINE):
        return Finding("waiting")
    host, process, job = started.groups()
    state = _slurm_state(job) if job != "none" else ""
    if state in ("RUNNING", "COMPLETING") or (
        job == "none" and host == socket.gethostname() and _is_alive(int(process))
    ):
        return Finding("running")
    cause = f"SLURM job {job} ended as {state}" if state else f"the job on {host} was killed"
    return Finding(
        "failed",
        file,
        cause + (", without an error of its own: was it out of memory?" if state in ("", "FAILED") else "."),
        str(log),
    )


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
        if changed := [step for step, digest in lineage.items() if self._current.get(step, digest) != digest]:
            return Finding("outdated", file, f"{min(changed)} has changed since.")
        return Finding("done")

    def shared(self, task: TaskPlan) -> list[Finding]:
        """The files that all of a task's folds need."""
        cohort, layout = task.cohort_name, self._layout
        names = ["clinical", *task.assays, *(f"{name}.index" for name in task.assays)]
        found = [
            self.file(layout.data(cohort, name), layout.log(f"ingest/{cohort}/{name.partition('.')[0]}"))
            for name in names
        ]
        return [*found, self.file(*(layout.task(cohort, task.name, name) for name in ("task.h5", "define_task.log")))]

    def later(self, task: TaskPlan) -> list[Finding]:
        files = {"aggregate": "summary.h5", "save_model": "final.h5", "validate_model": "validation.h5"}
        return [
            self.file(
                *(self._layout.task(task.cohort_name, task.name, name) for name in (files[stage], f"{stage}.log"))
            )
            for stage in task.stages
            if stage in files
        ]

    def fold(self, task: TaskPlan, fold: str) -> Finding:
        steps = [(repeat_of(fold), "normalize", "normalization.h5"), *((fold, *pair) for pair in FOLD_STAGES.items())]
        found = [
            self.file(*(self._layout.fold(task.cohort_name, task.name, place, own) for own in (name, f"{stage}.log")))
            for place, stage, name in steps
        ]
        return (
            max(found, key=lambda own: STATES.index(own.state))
            if found[-1].state != "done"
            else next((own for own in found if own.state == "damaged"), found[-1])
        )


def _rerun_command(study: Path, finding: Finding, target: str) -> str:
    # Snakemake takes a damaged or outdated file for done unless it is forced.
    forced = ["--forcerun", finding.file] if finding.state != "failed" else []
    return shlex.join(["omicsworth", "run", str(study), "--rerun-incomplete", *forced, "--", target])


def status(study: Path) -> int:
    """Returns 1 if something needs the user's attention."""
    plan, problems = Plan.of_file(study), dict[Finding, str]()
    inspector, width = _Inspector(plan), max(len("/".join(key)) for key in plan.tasks)
    print(f"{'folds':{width}}", *(f"{state:>8}" for state in STATES))
    for key, task in plan.tasks.items():
        folds = {plan.layout.fold(*key, fold, "scores.h5"): inspector.fold(task, fold) for fold in task.all_folds}
        counts = Counter(own.state for own in folds.values())
        print(f"{'/'.join(key):{width}}", *(f"{counts[state]:>8}" for state in STATES))
        for target, own in [
            *((own.file, own) for own in inspector.shared(task) + inspector.later(task)),
            *folds.items(),
        ]:
            if own.state in ("failed", "damaged") or (
                own.state == "outdated" and 0 < counts["outdated"] < counts["done"]
            ):
                problems.setdefault(own, target)
    tables = inspector.file(f"{plan.layout.root}/data/tables.h5", plan.layout.log("compare"))
    page = Path(plan.layout.root, "report.html")
    for own in (tables, Finding("done") if page.exists() else _from_log(str(page), Path(plan.layout.log("report")))):
        if own.state in ("failed", "damaged"):
            problems[own] = own.file
    for own, target in list(problems.items())[:MOST_DETAILS]:
        print(f"\n{own.state}: {own.file}\n  cause: {own.cause}" + f"\n  log:   {own.log}" * bool(own.log))
        print(f"  rerun: {_rerun_command(study, own, target)}")
    if len(problems) > MOST_DETAILS:
        print(f"\nAnd {len(problems) - MOST_DETAILS} more.")
    resume = shlex.join(["omicsworth", "run", str(study), "--rerun-incomplete"])
    finished = page.exists() and tables.state == "done" and not problems
    print(
        f"\nThe report is {page}"
        if finished
        else f"\nTo finish the study: {resume} (on a cluster, add --profile slurm)"
    )
    return int(bool(problems))
