"""Where a real study's time goes, by rule and by function, with Snakemake, start-up, imports and file reads."""

from harness import heading, row  # isort: skip

import argparse
import re
from collections import Counter

from workflows import BIN, command, compile_kernels, real

from omicsworth.workflow.plan import Plan

PLUMBING = {
    "imports": "<frozen importlib",
    "loading kernels": "numba/core/",
    "stored files": "omicsworth/core/storage.py",
}


def activity(stack):
    """Plumbing by its kind, and other work by the innermost of our functions."""
    for kind, mark in PLUMBING.items():
        if mark in stack:
            return kind
    ours = re.findall(r"([\w.]+)[^ ;]* \(\S*omicsworth/((?!threads)[\w/]+\.py)", stack)
    if not ours:
        return "Snakemake"
    function, file = ours[-1]
    return f"{file}: {function.rstrip('.')}"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("study", nargs="?", default="polewko.yaml", help="a file in benchmarks/studies")
parser.add_argument("cohort", nargs="?", default="blca")
chosen, rules, activities = parser.parse_args(), Counter(), Counter()
with real(chosen.study, chosen.cohort, cv={"repeats": 1}) as study:
    compile_kernels(Plan.of_file(study).report.protocol_name)
    sampler = ["py-spy", "record", "--subprocesses", "--nonblocking", "--rate=25", "--format=raw", "--output=stacks"]
    command(study.parent, *sampler, "--", BIN / "omicsworth", "run", study.name, "--cores=1")
    for line in study.with_name("stacks").read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        script = re.search(r"scripts/\w+\.(\w+)\.py", stack)
        rules[script[1] if script else "Snakemake"] += int(count)
        activities[activity(stack)] += int(count)
for title, counts in (("Rule", rules), ("Function", activities)):
    heading(f"{chosen.study}, {chosen.cohort}, one repeat", title, "Share of the time")
    for name, count in counts.most_common(12):
        row(name, f"{count / counts.total():.0%}")
