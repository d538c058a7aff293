"""A dry run of 47 tasks with 10 × 5 folds, against a bare Snakefile with as many jobs."""

from harness import heading, row  # isort: skip

import re
import tempfile
from pathlib import Path

import yaml
from workflows import command

from omicsworth.workflow.bundle import SNAKEFILE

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
    usage = command(folder, "snakemake", "-n", *options)
    jobs = re.search(r"^total +(\d+)", Path(folder, "output.txt").read_text(), re.MULTILINE)[1]
    return int(jobs), usage.seconds, usage.peak_mb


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
