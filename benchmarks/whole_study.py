"""A whole study through the workflow, against the same protocol on other tools, each on one core.

Our time is the wall time of one repeat from text files to the report: five folds, the final model and all of
Snakemake's overhead. The baseline's is six times that of its first fold, on tables that are in memory already.
"""

from harness import heading, row, timed  # isort: skip

import argparse

import numpy as np
import pandas as pd
from baselines import polewko, ray
from cohorts import BLADDER, BREAST, SMALL
from sklearn.metrics import roc_auc_score
from workflows import compile_kernels, cpu_seconds, generated, logged_jobs, workflow

from omicsworth.workflow.plan import Plan

BASELINES = {"ray2014": ray.run_fold, "polewko2021": polewko.run_fold}
SHAPES = {"small": SMALL, "bladder": BLADDER, "breast": BREAST}


def compare(protocol, shape):
    with generated(shape, protocol=protocol, cv={"repeats": 1}) as study:
        ours, results = workflow(study).seconds, study.with_name("results")
        jobs = logged_jobs(results)
        tables = {"clinical": pd.read_csv(study.with_name("clinical.tsv"), sep="\t", index_col=0)} | {
            name: pd.read_csv(study.with_name(f"{name}.tsv"), sep="\t", index_col=0).T for name in sorted(shape.assays)
        }
        predictions = pd.read_csv(results / "predictions/c/died.tsv.gz", sep="\t").query("fold == 1")
        options = Plan.of_file(study).study
    labels, in_test = tables["clinical"].pop("DIED").to_numpy(), tables["clinical"].index.isin(predictions["patient"])
    train, test = np.flatnonzero(~in_test), np.flatnonzero(in_test)
    fold, scores = timed(lambda: BASELINES[protocol](options, tables, labels, train, test))
    by_model = predictions.groupby(predictions["model"] + ":" + predictions["modalities"])
    our_aucs = [roc_auc_score(*by_model.get_group(key)[["label", "score"]].to_numpy().T) for key in scores]
    their_aucs = [roc_auc_score(labels[test], model_scores) for model_scores in scores.values()]
    baseline = (options.cv.folds + 1) * fold
    shares = {rule: cpu_seconds(own) for rule, own in jobs.items()}
    shares["Snakemake and the rest"] = ours - sum(shares.values())
    row(
        protocol,
        shape,
        round(ours),
        round(baseline),
        baseline / ours,
        f"{np.mean(our_aucs):.3f}, {np.mean(their_aucs):.3f} ({len(scores)} models)",
        ", ".join(f"{rule} {own / ours:.0%}" for rule, own in shares.items() if own > 0.02 * ours),
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--protocols", nargs="+", choices=BASELINES, default=list(BASELINES))
parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
chosen = parser.parse_args()
heading("Whole study: seconds", "Protocol", "Cohort", "ours", "baseline", "×", "Mean AUC in fold 1", "Our time by rule")
for protocol in chosen.protocols:
    compile_kernels(protocol)
    for name in chosen.shapes:
        compare(protocol, SHAPES[name])
