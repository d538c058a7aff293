"""Hold simulated verdicts and intervals against the truth."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from omicsworth.core.arrays import FloatVector
from omicsworth.simulation.trials import SimulatedCohort, Truth
from omicsworth.statistics.intervals import Evidence, auc_interval, difference_interval, evidence_of
from omicsworth.statistics.verdicts import LEVEL, judge
from omicsworth.study.keys import ModelKey
from omicsworth.study.steps import Comparison

FALSE_CLAIM = "false claim"
FALSE_DISMISSAL = "false no_useful_gain"
MISSED = "interval misses"
POWER = "power"
SIGNS = {"helps": 1, "better": 1, "worse": -1}


class Tally(NamedTuple):
    """What one simulated cohort adds to one rate."""

    measure: str
    question: str
    value: float
    """Whether it happened in this cohort or, for intervals and power, to what share of the comparisons."""


def _true_sign(differences: FloatVector) -> float:
    """A truth within two of its own standard errors of 0 counts as 0, so that a claim about it counts as false."""
    standard_error = differences.std() / np.sqrt(len(differences))
    if abs(differences.mean()) > 2 * standard_error:
        return float(np.sign(differences.mean()))
    return 0.0


def _tally_question(
    question: str,
    comparisons: Sequence[Comparison],
    evidence: Mapping[ModelKey, Evidence],
    true_aucs: Mapping[ModelKey, FloatVector],
    margin: float,
) -> tuple[list[Tally], bool]:
    """The tallies of one question's comparisons, and whether any of their verdicts is a false claim."""
    estimates = [difference_interval(evidence[pair.model], evidence[pair.baseline]) for pair in comparisons]
    verdicts = np.array([judged.verdict for judged in judge(question, estimates, margin)])
    claimed_signs = np.array([SIGNS.get(verdict, 0) for verdict in verdicts])
    differences = [true_aucs[pair.model] - true_aucs[pair.baseline] for pair in comparisons]
    true_gains = np.mean(differences, axis=1)
    true_signs = np.array([_true_sign(difference) for difference in differences])
    claims_falsely = bool(np.any((claimed_signs != 0) & (claimed_signs != true_signs)))

    # Two assays can differ in either direction. The other questions ask only for a gain.
    two_sided = question == "assay"
    if two_sided:
        without_effect = true_signs == 0
        useful = np.abs(true_gains) > margin
    else:
        without_effect = true_signs <= 0
        useful = true_gains > margin

    found = []
    if without_effect.any():
        found.append(Tally(FALSE_CLAIM, question, claims_falsely))
    missed = [not estimate.low <= gain <= estimate.high for estimate, gain in zip(estimates, true_gains, strict=True)]
    found.append(Tally(MISSED, question, float(np.mean(missed))))
    if useful.any():
        found.append(Tally(POWER, question, float(np.mean(claimed_signs[useful] == np.sign(true_gains[useful])))))
        if not two_sided:
            found.append(Tally(FALSE_DISMISSAL, question, bool(np.any(verdicts[useful] == "no_useful_gain"))))
    return found, claims_falsely


def tallies(
    cohort: SimulatedCohort, truth: Truth, repeats: int, comparisons: Sequence[Comparison], margin: float
) -> Iterator[Tally]:
    """How a cohort's intervals and verdicts, from its first `repeats` repeats, fare against the truth."""
    groups = np.arange(len(cohort.outcome))
    evidence = {
        key: evidence_of(cohort.outcome, groups, scores[:repeats], cohort.folds[:repeats])
        for key, scores in zip(cohort.keys, cohort.scores, strict=True)
    }
    true_aucs = dict(zip(truth.keys, truth.aucs.T, strict=True))
    intervals = {key: auc_interval(evidence[key]) for key in evidence}
    missed = [not interval.low <= true_aucs[key].mean() <= interval.high for key, interval in intervals.items()]
    yield Tally(MISSED, "auc", float(np.mean(missed)))
    any_false_claim = False
    for question, group in groupby(comparisons, lambda comparison: comparison.question):
        found, claims_falsely = _tally_question(question, list(group), evidence, true_aucs, margin)
        any_false_claim |= claims_falsely
        yield from found
    yield Tally(FALSE_CLAIM, "any", any_false_claim)


def _result(measure: str, low: float) -> str:
    if measure == POWER:
        return ""
    return "fails" if low > LEVEL else "holds"


def rates(table: pd.DataFrame) -> pd.DataFrame:
    """Each rate with its exact binomial interval over cohorts. It fails if that whole interval is above the level."""
    rows = []
    for (measure, scenario, question, repeats), group in table.groupby(["measure", "scenario", "question", "repeats"]):
        values = group["value"].astype(float)
        low, high = binomtest(round(values.sum()), len(values)).proportion_ci()
        rows.append(
            {
                "measure": measure,
                "scenario": scenario,
                "question": question,
                "repeats": repeats,
                "cohorts": len(values),
                "rate": values.mean(),
                "low": low,
                "high": high,
                "result": _result(measure, low),
            }
        )
    return pd.DataFrame(rows)
