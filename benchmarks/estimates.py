"""Hold the cost estimates against a finished run's logs: python benchmarks/estimates.py STUDY, where it was run."""

from harness import heading, row  # isort: skip

import re
import sys
from pathlib import Path

from omicsworth.study import costs
from omicsworth.study.plan import Plan

plan = Plan.of_file(Path(sys.argv[1]))
shapes = costs.Shapes(plan)
heading("Estimated against used", "Task", "Rule", "CPU s, estimated", "used", "MB, first request", "peak")
for (cohort, name), task in plan.tasks.items():
    estimated = used = 0.0
    for stage in task.stages:
        logs = [
            log
            for folder in ("folds", "tasks")
            for log in (plan.layout.root / folder / cohort / name).rglob(f"{stage}.log")
        ]
        runs = [
            tuple(map(float, found.groups()))
            for log in logs
            if (found := re.search(r"([\d.]+) CPU s and (\d+) MB", log.read_text()))
        ]
        if runs:
            cost, seconds = shapes.cost(task, stage), sum(own for own, _ in runs)
            estimated, used = estimated + len(runs) * cost.seconds, used + seconds
            row(
                f"{cohort}/{name}",
                stage,
                round(len(runs) * cost.seconds),
                round(seconds),
                costs.memory_request(cost, 1, plan.study.cluster),
                round(max(peak for _, peak in runs)),
            )
    row(f"{cohort}/{name}", "all", round(estimated), round(used), "", "")
