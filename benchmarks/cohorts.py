"""Generated cohorts of any shape, written as the text files and the study file that a user would bring.

Features share hidden factors, as genes do. The first assay and a few clinical variables carry the outcome, at about the
strength that the papers found.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv
from scipy.special import expit

N_FACTORS, BLOCK = 30, 5000


class Shape(NamedTuple):
    patients: int
    clinical: int
    assays: dict
    """The number of features by kind."""

    def __str__(self):
        return f"{self.patients:,} × " + " + ".join(f"{width:,}" for width in self.assays.values())


SMALL = Shape(100, 6, {"expression": 600, "copy_number": 300})
ORDINARY = Shape(300, 20, dict.fromkeys(("expression", "methylation", "copy_number"), 20_000))
BLADDER = Shape(320, 21, {"expression": 19_000, "methylation": 15_600, "protein": 220})
BREAST = Shape(1400, 25, {"expression": 8700, "copy_number": 22_500})


def measured(kind, factors, width, rng):
    """One row per feature. Copy number runs in segments, and genotypes are all but independent."""
    n_patients, loadings = (
        factors.shape[1],
        rng.normal(size=(width, N_FACTORS)) * (rng.random((width, N_FACTORS)) < 0.1),
    )
    noise = rng.standard_normal((width, n_patients), np.float32)
    if kind == "mutation":
        return (noise > rng.uniform(1.5, 3, (width, 1))).astype(np.int8)
    if kind == "genotype":
        limits = rng.uniform(0, 1.3, (width, 1)).astype(np.float32)
        return (noise > limits).astype(np.int8) + (noise > limits + 1)
    values = noise + (0.4 * loadings @ factors).astype(np.float32)
    if kind == "copy_number":
        return (0.6 * values[np.arange(width) // 25] + 0.15 * noise).round().clip(-2, 2).astype(np.int8)
    return (
        (expit(values + rng.normal(size=(width, 1))) if kind == "methylation" else values).astype(np.float32).round(3)
    )


def clinical_table(labels, n_variables, rng):
    """A third of the variables are numbers, and the others have two to five levels. The first six carry the outcome."""
    table = {"PATIENT_ID": [f"P{number:05}" for number in range(len(labels))], "DIED": labels}
    for number in range(n_variables):
        hidden = rng.normal(size=len(labels)) + labels * max(0.6 - 0.1 * number, 0)
        levels = np.digitize(hidden, np.linspace(-1, 1, 3 + number % 4)[1:-1])
        table[f"X{number}"] = hidden.round(2) if number % 3 == 0 else np.array(list("abcde"))[levels]
    return pd.DataFrame(table)


def write_cohort(folder, shape, seed=0, **options):
    """Returns the study file, whose one task is `died` in the cohort `c`. `options` are its other keys."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    labels = (rng.random(shape.patients) < 0.45).astype(int)
    clinical = clinical_table(labels, shape.clinical, rng)
    clinical.to_csv(folder / "clinical.tsv", sep="\t", index=False)
    for position, (kind, width) in enumerate(shape.assays.items()):
        factors = rng.normal(size=(N_FACTORS, shape.patients))
        factors[:3] += labels * (0.55 if position == 0 else 0.25)
        with (folder / f"{kind}.tsv").open("wb") as file:
            file.write("\t".join(["feature", *clinical["PATIENT_ID"]]).encode() + b"\n")
            for start in range(0, width, BLOCK):
                values = measured(kind, factors, min(BLOCK, width - start), rng)
                columns = [[f"f{number:07}" for number in range(start, start + len(values))], *values.T.copy()]
                plain = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
                csv.write_csv(pa.table(columns, list(map(str, range(len(columns))))), file, plain)
    cohort = {
        "clinical": {"path": "clinical.tsv", "predictors": list(clinical.columns[2:])},
        "modalities": {kind: {"path": f"{kind}.tsv", "kind": kind} for kind in shape.assays},
        "tasks": {"died": {"column": "DIED", "positive": 1, "negative": 0}},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump({"cohorts": {"c": cohort}} | options, sort_keys=False))
    return folder / "study.yaml"
