"""How the workflow's cost moves with cores and features, and what a job costs before it does any work."""

from harness import heading, row, timed  # isort: skip

import argparse
import shutil

import numpy as np
from cohorts import ORDINARY, Shape
from workflows import FOLD, command, compile_kernels, generated, logged_jobs, one_fold, prepare_fold, workflow

from omicsworth.workflow.layout import FOLD_STAGES

LARGE = Shape(1400, 25, {"expression": 8700})


def start_up():
    """With 40 patients and 10 features, a job's CPU time is all interpreter, imports, kernel loading and files."""
    heading("Start-up: CPU seconds", "Job", "ours", "import sklearn, numba", "ours / theirs")
    with generated(Shape(40, 3, {"expression": 10}), cv={"repeats": 1}) as study:
        workflow(study)
        jobs = logged_jobs(study.with_name("results"))
        runs = [command(study.parent, "python", "-c", "import sklearn, numba").cpu_seconds for _ in range(6)]
        for rule in FOLD_STAGES:
            ours = np.median([job.cpu_seconds for job in jobs[rule]])
            row(rule, ours, np.median(runs), ours / np.median(runs))
        row("omicsworth --help", timed(lambda: command(study.parent, "omicsworth", "--help"))[0], "", "")


def cores():
    heading("Cores: wall seconds", "Work", "One", "Two", "×")
    for protocol in ("ray2014", "polewko2021"):
        with generated(LARGE, protocol=protocol) as study:
            prepare_fold(study)
            times = []
            for count in (1, 2):
                threads = [f"{rule}={count}" for rule in FOLD_STAGES]
                times.append(one_fold(study, "--set-threads", *threads, cores=count).seconds)
                shutil.rmtree(study.parent / FOLD)
            row(f"{protocol}, inside one fold, {LARGE}", *times, times[0] / times[1])
    with generated(ORDINARY) as study:
        times = []
        for count in (1, 2):
            times.append(workflow(study, cores=count).seconds)
            shutil.rmtree(study.with_name("results"))
        row(f"standard, whole study, {ORDINARY}", *times, times[0] / times[1])


def features():
    heading("Ten times the features, one fold", "Protocol", "Patients × features", "Seconds", "×", "Peak, MB", "×")
    for protocol, patients, width in (("standard", 300, 50_000), ("ray2014", 160, 45_000)):
        runs = []
        for own in (width, 10 * width):
            with generated(Shape(patients, 20, {"methylation": own}), protocol=protocol) as study:
                runs.append(one_fold(study))
        few, many = runs
        row(
            protocol,
            f"{patients} × {width:,}, {10 * width:,}",
            f"{few.seconds:.0f}, {many.seconds:.0f}",
            many.seconds / few.seconds,
            f"{few.peak_mb:,}, {many.peak_mb:,}",
            many.peak_mb / few.peak_mb,
        )


PARTS = {part.__name__: part for part in (start_up, cores, features)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
chosen = parser.parse_args().parts
for name in ("standard", "ray2014", "polewko2021"):
    compile_kernels(name)
for name in chosen:
    PARTS[name]()
