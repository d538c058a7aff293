"""The cost of all 47 tasks of Ray et al. 2014, from one measured fold of each cohort's shape.

Patients and tasks are those of the paper's Table 5, and widths those of the platforms. Every task is charged for its
whole cohort, though many use fewer patients. A task costs 52 folds, since the final fit on all patients counts as two,
and 11 preparations, though only normalization is repeated. Each time is a whole call of the workflow on one core.
"""

from harness import heading, row  # isort: skip

import argparse
from contextlib import chdir

from cohorts import Shape
from workflows import compile_kernels, generated, one_fold, prepare_fold

from omicsworth.workflow import costs
from omicsworth.workflow.plan import Plan

TCGA = {"expression": 17_800, "protein": 170}
COHORTS = {
    "TCGA_BRCA1": (8, Shape(240, 25, TCGA | {"methylation": 27_000, "mutation": 11_000})),
    "TCGA_BRCA2": (8, Shape(160, 25, TCGA | {"methylation": 450_000, "mutation": 11_000})),
    "TCGA_OVCA": (11, Shape(397, 25, TCGA | {"methylation": 27_000, "mirna": 800})),
    "MSKCC_PRCA": (3, Shape(92, 25, {"expression": 26_400, "copy_number": 18_200, "mirna": 400})),
    "NEOMARK": (1, Shape(106, 25, {"expression": 45_000, "imaging": 100})),
    "METABRIC": (16, Shape(1950, 25, {"expression": 49_000, "genotype": 900_000})),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cohorts", nargs="+", choices=COHORTS, default=list(COHORTS))
chosen, total = parser.parse_args().cohorts, 0.0
compile_kernels("ray2014")
columns = "Tasks", "Preparation, s", "Fold, s", "Peak, MB", "Requested, MB", "Core-hours"
heading("ray2014", "Cohort", "Patients × features", *columns)
for name in chosen:
    tasks, shape = COHORTS[name]
    with generated(shape, protocol="ray2014") as study, chdir(study.parent):
        preparation, fold = prepare_fold(study), one_fold(study)
        plan = Plan.of_file(study)
        request = max(costs.memory_request(cost, 1, plan.study.cluster) for _, _, cost in costs.Shapes(plan).jobs())
    hours = tasks * (52 * fold.seconds + 11 * preparation.seconds) / 3600
    total += hours
    peak = max(preparation.peak_mb, fold.peak_mb)
    row(name, shape, tasks, round(preparation.seconds), round(fold.seconds), peak, request, hours)
row("All", "", sum(COHORTS[name][0] for name in chosen), "", "", "", "", round(total))
