"""Small cohorts and studies for tests, and ways to run them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from references import ROOT

from omicsworth.evaluation.normalizing import normalize_repeat
from omicsworth.evaluation.stages import Fold
from omicsworth.pipeline import cross_validate, prepare_task, read_tables, run_fold
from omicsworth.study.fold_names import repeat_of
from omicsworth.study.keys import ModelKey
from omicsworth.study.methods import named
from omicsworth.workflow.plan import Plan

SMALL = {"cv": {"folds": 3, "repeats": 1, "inner_folds": 2}, "methods": {"forest": {"trees": 25}}}
BASE_MODELS = [f"{selector}_{learner}" for selector in named("selector", "filter") for learner in named("learner")]
EVERY_METHOD = {
    "cv": SMALL["cv"],
    "methods": {
        "forest": {"trees": 15},
        "boruta": {"trees": 10, "max_runs": 11},
        "mkl": {"costs": [1]},
        "lp_beta": {"nus": [0.5]},
        "svm": {"costs": [0.1, 10]},
        "poly_svm": {"costs": [10], "degrees": [2]},
        "lasso": {"variances": [2, 20]},
    },
    "selection": {"top": [3, 10], "curve": [5]},
    "models": {
        "clinical": BASE_MODELS,
        "omics": BASE_MODELS,
        "early": BASE_MODELS,
        "joint": BASE_MODELS,
        "kernel": named("kernel"),
        "late": named("combiner", "learner"),
        "hybrid": ["oob", "crossfit"],
        "clinical_first": True,
    },
    "integration": {"clinical_selector": "boruta", "early_on_pairs": False},
    "sensitivity": {"enabled": True},
    "papers": {"ray": True},
}


def make_tables(seed=0, n_patients=72, n_features=24):
    """`rna` carries signal and has gaps, and `calls` are noise. Patients are in rows."""
    rng, patients = (
        np.random.default_rng(seed),
        pd.Index([f"P-{number:03}" for number in range(n_patients)], name="PATIENT_ID"),
    )
    died = np.arange(n_patients) % 3 == 0
    clinical = pd.DataFrame(
        {
            "AGE": (rng.normal(60, 8, n_patients) + 6 * died).round(1),
            "STAGE": rng.choice(["I", "II", "III"], n_patients),
            "GRADE": rng.integers(1, 4, n_patients),
            "SITE": rng.choice(["a", "b", "c"], n_patients),
            "MONTHS": rng.uniform(1, 80, n_patients).round(1),
            "STATUS": np.where(died, "dead", "alive"),
        },
        patients,
    )
    rna = rng.normal(size=(n_patients, n_features)).round(2) + 1.5 * died[:, None] * (np.arange(n_features) < 8)
    rna[rng.random(rna.shape) < 0.02] = np.nan
    return {
        "clinical": clinical,
        "rna": pd.DataFrame(rna.round(2), patients, [f"gene{number:02}" for number in range(n_features)]),
        "calls": pd.DataFrame(
            rng.integers(-1, 2, (n_patients, 9)), patients, [f"locus{number}" for number in range(9)]
        ),
    }


def write_study(folder, tables=None, cohort=None, **options):
    """Writes the tables and `study.yaml`. `cohort` overrides keys of the one cohort, `c`."""
    tables = make_tables() if tables is None else tables
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t")
    own = {
        "clinical": {"path": "clinical.tsv", "predictors": ["AGE", "STAGE", "GRADE"]},
        "modalities": {
            name: {"path": f"{name}.tsv", "kind": "copy_number" if name == "calls" else "expression"}
            for name in tables
            if name != "clinical"
        },
        "batch": "SITE",
        "tasks": {"died": {"column": "STATUS", "positive": "dead", "negative": "alive"}},
    }
    study = SMALL | {"cohorts": {"c": own | (cohort or {})}} | options
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "study.yaml"


def edit_study(path, change):
    study = yaml.safe_load(path.read_text())
    change(study)
    path.write_text(yaml.safe_dump(study, sort_keys=False))


def key(text):
    """A model's key from the text that messages show."""
    name, _, modalities = text.partition(":")
    return ModelKey(name, tuple(modalities.split("+")))


class Loaded:
    """A study's task, read in this process."""

    def __init__(self, path, cohort="c", task="died"):
        plan = Plan.of_file(path)
        self.plan = plan.tasks[cohort, task]
        self.clinical, self.assays = tables = read_tables(plan, self.plan)
        self.inputs = prepare_task(self.plan, tables)
        self.task = self.inputs.task
        self.stored = {name: assay.values for name, assay in self.assays.items()}

    def normalization(self, repeat="r01"):
        return normalize_repeat(self.inputs, self.plan.normalize, repeat)

    def open(self, fold="r01/f1"):
        return Fold(self.inputs, self.normalization(repeat_of(fold)), fold, self.plan.fit_models)

    def run(self, fold="r01/f1"):
        return run_fold(self.plan, self.inputs, self.normalization(repeat_of(fold)), fold)

    def mean_aucs(self):
        summary = cross_validate(self.plan, self.inputs)
        return {str(model): summary.aucs(model).mean() for model in summary.keys}


def environment(**extra):
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | extra


def command(folder, *words, expect=0, **extra):
    """Runs a command in `folder`, and returns all that it printed."""
    done = subprocess.run(
        words,
        cwd=folder,
        env=environment(**extra),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        timeout=900,
    )
    assert done.returncode == expect, done.stdout[-5000:]
    return done.stdout


def snakemake(folder, *options, cores=2, **extra):
    return command(
        folder,
        "snakemake",
        "--configfile",
        "study.yaml",
        "-s",
        ROOT / "Snakefile",
        "--cores",
        str(cores),
        *options,
        **extra,
    )


def planned_jobs(folder, *options, **extra):
    """The number of jobs per rule in a dry run."""
    table = (
        snakemake(folder, "-n", "--quiet", "rules", *options, **extra).partition("Job stats:")[2].partition("total")[0]
    )
    return {
        words[0]: int(words[1])
        for words in map(str.split, table.splitlines())
        if len(words) == 2 and words[1].isdigit() and words[0] != "all"
    }


def table(folder, name):
    return pd.read_csv(folder / "results" / "tables" / f"{name}.tsv", sep="\t")


def result_bytes(folder):
    files = [*(folder / "results" / "tables").glob("*.tsv"), *(folder / "results" / "predictions").rglob("*.gz")]
    return {path.name: path.read_bytes() for path in files}
