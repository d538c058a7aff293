"""A dry run of 47 tasks with 10 × 5 folds, against a bare Snakefile with as many jobs."""

from harness import heading, row  # isort: skip

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from omicsworth.bundle import SNAKEFILE

CHAIN = """
rule all:
    input: expand("out/{{n}}/c", n=range({count}))
rule a:
    output: "out/{{n}}/a"
    shell: "touch {{output}}"
rule b:
    input: "out/{{n}}/a"
    output: "out/{{n}}/b"
    shell: "touch {{output}}"
rule c:
    input: "out/{{n}}/b"
    output: "out/{{n}}/c"
    shell: "touch {{output}}"
"""


def dry_run(folder, *options):
    with Path(folder, "plan.txt").open("w") as plan:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "snakemake", "-n", *options], cwd=folder, stdout=plan, stderr=plan
        )
        usage = os.wait4(process.pid, 0)[2]
    return (
        int(re.search(r"^total +(\d+)", Path(folder, "plan.txt").read_text(), re.MULTILINE)[1]),
        time.perf_counter() - started,
        usage.ru_maxrss // 1024,
    )


heading("Dry run", "Workflow", "Jobs", "Seconds", "Peak, MiB")
with tempfile.TemporaryDirectory() as folder:
    cohort = {
        "clinical": {"cbioportal": "never_fetched", "predictors": ["AGE"]},
        "modalities": {
            kind: {"cbioportal": "never_fetched", "profile": kind, "kind": kind}
            for kind in ("expression", "protein", "mirna")
        },
        "tasks": {f"task{number}": {"column": f"Y{number}", "positive": 1, "negative": 0} for number in range(47)},
    }
    Path(folder, "study.yaml").write_text(yaml.safe_dump({"protocol": "ray2014", "cohorts": {"cohort": cohort}}))
    row("omicsworth", *(ours := dry_run(folder, "--configfile", "study.yaml", "-s", SNAKEFILE)))
    Path(folder, "Snakefile").write_text(CHAIN.format(count=ours[0] // 3))
    row("bare", *dry_run(folder))
