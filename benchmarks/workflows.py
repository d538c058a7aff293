"""Run the workflow and the commands as a user does, and read what each job used from its log."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import yaml
from cohorts import SMALL, write_cohort
from harness import DATA

from omicsworth.study.loading import read_yaml

BIN = Path(sys.executable).parent
FOLD = "results/folds/c/died/r01/f1"


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: int


def command(folder, *words):
    """The peak is that of the largest process."""
    output = Path(folder, "output.txt")
    with output.open("w") as file:
        started = time.perf_counter()
        process = subprocess.Popen([BIN / words[0], *map(str, words[1:])], cwd=folder, stdout=file, stderr=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{words} failed:\n{output.read_text()[-3000:]}")
    return Usage(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)


def workflow(study, *options, cores=1):
    return command(study.parent, "omicsworth", "run", study.name, "--cores", cores, *options)


def prepare_fold(study):
    """Read the files, define the task and normalize one repeat."""
    return workflow(study, "--", Path(FOLD).with_name("normalization.h5"))


def one_fold(study, *options, cores=1):
    return workflow(study, *options, "--", f"{FOLD}/scores.h5", cores=cores)


def logged_jobs(*folders):
    """The finished jobs under the folders, by rule. Their seconds leave out start-up, and their CPU seconds do not."""
    jobs = defaultdict(list)
    for log in sorted(log for folder in folders for log in folder.rglob("*.log")):
        if found := re.search(r"finished in ([\d.]+) s, with ([\d.]+) CPU s and (\d+) MB", log.read_text()):
            rule = "ingest" if "ingest" in log.parts else log.stem
            jobs[rule].append(Usage(float(found[1]), float(found[2]), int(found[3])))
    return jobs


def cpu_seconds(jobs):
    return sum(job.cpu_seconds for job in jobs)


@contextmanager
def generated(shape, **options):
    """A study file, whose folder is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield write_cohort(Path(folder), shape, **options)


@contextmanager
def real(name, cohort, **options):
    """As `generated`, for one cohort of a file in `studies`."""
    study = read_yaml(DATA.with_name("studies") / name) | options
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").symlink_to(DATA.resolve())
        (path := Path(folder, "studies", name)).parent.mkdir()
        path.write_text(yaml.safe_dump(study | {"cohorts": {cohort: study["cohorts"][cohort]}}, sort_keys=False))
        yield path


def compile_kernels(protocol):
    """Users pay for this once per machine, so no timing should."""
    with generated(SMALL, protocol=protocol) as study:
        one_fold(study)
