import numpy as np
import pandas as pd
import pytest
from scipy import stats

from omicsworth.cli import main
from omicsworth.outcomes.binary import Binary
from omicsworth.simulation.rates import rates
from omicsworth.statistics.intervals import Estimate, auc_interval, difference_interval, evidence_of
from omicsworth.statistics.verdicts import judge

LABELS, EVERYONE = np.arange(100) % 2, np.arange(100)


def evidence(scores, repeats=1, labels=LABELS, groups=EVERYONE):
    folds = np.arange(len(labels)) // (len(labels) // 5)
    return evidence_of(Binary.of(labels), groups, np.tile(scores, (repeats, 1)), np.tile(folds, (repeats, 1)))


def test_no_interval_has_zero_width():
    perfect = evidence(LABELS.astype(float))
    assert auc_interval(perfect).low < 0.97
    same = difference_interval(perfect, perfect)
    assert (same.low < -0.03, same.high > 0.03, same.p) == (True, True, 1)


def test_repeats_do_not_shrink_an_interval_towards_zero(rng):
    scores = rng.normal(size=100) + 0.5 * LABELS
    one, many = (auc_interval(evidence(scores, repeats)) for repeats in (1, 300))
    assert many.high - many.low > 0.8 * (one.high - one.low)


def test_copies_of_a_patient_add_no_precision_when_grouped(rng):
    scores = rng.normal(size=100) + 0.5 * LABELS
    single = auc_interval(evidence(scores))
    copied = auc_interval(evidence(scores.repeat(4), 1, LABELS.repeat(4), EVERYONE.repeat(4)))
    assert copied.high - copied.low == pytest.approx(single.high - single.low, rel=0.1)


def test_verdicts_follow_their_definitions():
    small_but_sure, clear, harmful, borderline = (
        Estimate(0.01, 0.005, 0.015, 1e-4),
        Estimate(0.1, 0.05, 0.15, 1e-3),
        Estimate(-0.1, -0.15, -0.05, 1e-3),
        Estimate(0.1, 0.01, 0.2, 0.04),
    )
    estimates = [small_but_sure, clear, harmful, borderline, borderline]
    assert [own.verdict for own in judge("added_value", estimates, 0.02)] == [
        "no_useful_gain",
        "helps",
        "no_useful_gain",
        "inconclusive",
        "inconclusive",
    ]
    assert [own.verdict for own in judge("assay", estimates, 0.02)] == [
        "better",
        "better",
        "worse",
        "inconclusive",
        "inconclusive",
    ]
    assert judge("integration", [borderline], 0.02) == [(0.04, "helps")]


def test_a_short_simulation_holds_its_level_and_has_power(tmp_path):
    assert (
        main(
            [
                "simulate",
                "--output",
                str(tmp_path),
                "--cohorts",
                "48",
                "--repeats",
                "2",
                "--truth-cohorts",
                "8",
                "--seed",
                "3",
            ]
        )
        == 0
    )
    table = pd.read_csv(tmp_path / "ridge" / "seed3" / "rates.tsv", sep="\t")
    assert table.query("measure == 'false claim' and question == 'any'")["rate"].mean() <= 0.05
    assert table.query("measure == 'power' and scenario == 'true_gain' and question == 'assay'")["rate"].min() > 0.15


@pytest.mark.parametrize(("errors", "result"), [(28, "holds"), (31, "fails")])
def test_a_rate_fails_when_its_whole_interval_is_above_five_percent(errors, result):
    outcomes = pd.DataFrame(
        {
            "measure": "false claim",
            "scenario": "noise",
            "question": "any",
            "repeats": 1,
            "value": np.arange(400) < errors,
        }
    )
    assert rates(outcomes)["result"].tolist() == [result]


def test_the_interval_is_the_documented_formula_worked_out_pair_by_pair(rng):
    labels = (np.arange(60) % 3 == 0).astype(int)
    folds = np.array([np.arange(60) // 15, np.arange(60) // 3 % 4])
    model, baseline = (rng.normal(size=(2, 60)).round(1) + signal * labels for signal in (1.2, 0.4))

    def wins(scores, cases, controls):
        return (np.sign(scores[cases][:, None] - scores[controls]) + 1) / 2

    fold_gains, delong_variances = [], []
    for repeat in range(2):
        of_cases, of_controls = [], []
        for fold in range(4):
            pairs = [(folds[repeat] == fold) & (labels == label) for label in (1, 0)]
            gain = wins(model[repeat], *pairs) - wins(baseline[repeat], *pairs)
            fold_gains.append(gain.mean())
            of_cases += list(gain.mean(axis=1))
            of_controls += list(gain.mean(axis=0))
        delong_variances.append(np.var(of_cases, ddof=1) / 20 + np.var(of_controls, ddof=1) / 40)
    variance = (1.25 * np.mean(delong_variances) + 0.75 * np.var(fold_gains, ddof=1) / 4) * (0.8 + 0.2 / 2) + 2 / 20**2
    law = stats.t(19, np.mean(fold_gains), np.sqrt(variance))

    found = difference_interval(
        *(evidence_of(Binary.of(labels), np.arange(60), scores, folds) for scores in (model, baseline))
    )
    assert found == pytest.approx((law.mean(), *law.interval(0.95), 2 * law.cdf(0)))
