"""Where the tests' reference values and real cohorts are."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
GOLDEN = ROOT / "tests" / "golden"
OUTSIDE = Path(os.environ.get("OMICSWORTH_REFERENCE", ROOT.parent / "shared"))


def golden(name):
    return json.loads((GOLDEN / f"{name}.json").read_text())


def golden_table(name):
    table = pd.read_csv(GOLDEN / f"{name}.tsv", sep="\t")
    return table.drop(columns="y").to_numpy(float), table["y"].to_numpy()


def outside(name):
    if not (OUTSIDE / name).exists():
        pytest.skip(f"{name} is real patient data, which is not in the repository; set OMICSWORTH_REFERENCE")
    return OUTSIDE / name
