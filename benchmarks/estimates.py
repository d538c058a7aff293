"""Hold the cost estimates against a finished run's logs: python benchmarks/estimates.py STUDY, where it was run."""

from harness import heading, row  # isort: skip

import sys
from pathlib import Path

from workflows import cpu_seconds, logged_jobs

from omicsworth.workflow import costs
from omicsworth.workflow.plan import Plan

plan = Plan.of_file(Path(sys.argv[1]))
shapes = costs.Shapes(plan)
heading("Estimated against used", "Task", "Rule", "CPU s, estimated", "used", "MB, first request", "peak")
for (cohort, name), task in plan.tasks.items():
    estimated = used = 0.0
    jobs = logged_jobs(*(plan.layout.root / folder / cohort / name for folder in ("folds", "tasks")))
    for stage in task.stages:
        if runs := jobs[stage]:
            cost, seconds = shapes.cost(task, stage), cpu_seconds(runs)
            estimated, used = estimated + len(runs) * cost.seconds, used + seconds
            row(
                f"{cohort}/{name}",
                stage,
                round(len(runs) * cost.seconds),
                round(seconds),
                costs.memory_request(cost, 1, plan.study.cluster),
                max(job.peak_mb for job in runs),
            )
    row(f"{cohort}/{name}", "all", round(estimated), round(used), "", "")
