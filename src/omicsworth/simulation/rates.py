"""Hold simulated verdicts and intervals against the truth."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from omicsworth.core.arrays import FloatVector
from omicsworth.simulation.trials import SimulatedCohort, Truth
from omicsworth.statistics.intervals import auc_interval, difference_interval, evidence_of
from omicsworth.statistics.verdicts import LEVEL, judge
from omicsworth.study.steps import Comparison

FALSE_CLAIM, FALSE_DISMISSAL, MISSED, POWER = "false claim", "false no_useful_gain", "interval misses", "power"
SIGNS = {"helps": 1, "better": 1, "worse": -1}


class Outcome(NamedTuple):
    measure: str
    question: str
    value: float
    """Whether it happened in this cohort or, for intervals and power, to what share of the comparisons."""


def _true_sign(differences: FloatVector) -> float:
    """A truth within two of its own standard errors of 0 counts as 0, so that a claim about it counts as false."""
    return float(np.sign(differences.mean())) * (
        abs(differences.mean()) > 2 * differences.std() / np.sqrt(len(differences))
    )


def outcomes(
    cohort: SimulatedCohort, truth: Truth, repeats: int, comparisons: Sequence[Comparison], margin: float
) -> Iterator[Outcome]:
    evidence = {
        key: evidence_of(cohort.outcome, np.arange(len(cohort.outcome)), scores[:repeats], cohort.folds[:repeats])
        for key, scores in zip(cohort.keys, cohort.scores, strict=True)
    }
    true_aucs = dict(zip(truth.keys, truth.aucs.T, strict=True))
    intervals = {key: auc_interval(own) for key, own in evidence.items()}
    yield Outcome(
        MISSED,
        "auc",
        float(np.mean([not own.low <= true_aucs[key].mean() <= own.high for key, own in intervals.items()])),
    )
    any_false = False
    for question, group in groupby(comparisons, lambda own: own.question):
        pairs = [(own.model, own.baseline) for own in group]
        estimates = [difference_interval(evidence[model], evidence[baseline]) for model, baseline in pairs]
        verdicts = np.array([own.verdict for own in judge(question, estimates, margin)])
        differences = [true_aucs[model] - true_aucs[baseline] for model, baseline in pairs]
        true, signs = np.mean(differences, axis=1), np.array(list(map(_true_sign, differences)))
        claimed = np.array([SIGNS.get(verdict, 0) for verdict in verdicts])
        is_false = bool(np.any((claimed != 0) & (claimed != signs)))
        any_false |= is_false
        if np.any(signs == 0) or (question != "assay" and np.any(signs < 0)):
            yield Outcome(FALSE_CLAIM, question, is_false)
        yield Outcome(
            MISSED,
            question,
            float(np.mean([not own.low <= value <= own.high for own, value in zip(estimates, true, strict=True)])),
        )
        if np.any(real := (np.abs(true) if question == "assay" else true) > margin):
            yield Outcome(POWER, question, float(np.mean(claimed[real] == np.sign(true[real]))))
            if question != "assay":
                yield Outcome(FALSE_DISMISSAL, question, bool(np.any(verdicts[real] == "no_useful_gain")))
    yield Outcome(FALSE_CLAIM, "any", any_false)


def rates(table: pd.DataFrame) -> pd.DataFrame:
    """Each rate with its exact binomial interval over cohorts. It fails if that whole interval is above the level."""
    rows = []
    for (measure, scenario, question, repeats), own in table.groupby(["measure", "scenario", "question", "repeats"]):
        low, high = binomtest(round(own["value"].astype(float).sum()), len(own)).proportion_ci()
        result = "" if measure == POWER else "fails" if low > LEVEL else "holds"
        rows.append(
            (measure, scenario, question, repeats, len(own), own["value"].astype(float).mean(), low, high, result)
        )
    return pd.DataFrame(
        rows, columns=["measure", "scenario", "question", "repeats", "cohorts", "rate", "low", "high", "result"]
    )
