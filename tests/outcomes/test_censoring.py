import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, brier_score_loss, matthews_corrcoef, roc_auc_score
from synthetic import frame, run

from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.censoring import FollowUp

HORIZON = 10


def at_horizon(times, died):
    is_lost = ~died & (times < HORIZON)
    follow_up = FollowUp(known_at=np.minimum(times, HORIZON)[~is_lost], lost_at=times[is_lost])
    return Binary.of((died & (times <= HORIZON))[~is_lost], follow_up)


@pytest.mark.parametrize("seed", range(10))
def test_the_weighted_risk_is_kaplan_meier_s_also_with_tied_times(seed):
    rng = np.random.default_rng(seed)
    times, died = rng.integers(0, 16, 80).astype(float), rng.random(80) < 0.5
    outcome = at_horizon(times, died)
    expected = stats.ecdf(stats.CensoredData.right_censored(times, ~died)).cdf.evaluate(HORIZON)
    assert np.average(outcome.labels, weights=outcome.weights) == pytest.approx(expected)


def test_every_measure_uses_the_weights(rng):
    outcome = at_horizon(rng.uniform(0, 16, 200), rng.random(200) < 0.5)
    labels, weights = outcome.labels, {"sample_weight": outcome.weights}
    risks = stats.norm.cdf(rng.normal(size=len(labels)) + labels).round(2).clip(0.01, 0.99)
    assert outcome.concordance(risks) == pytest.approx(roc_auc_score(labels, risks, **weights))
    assert outcome.mean_share(outcome.pair_shares(risks)) == pytest.approx(roc_auc_score(labels, risks, **weights))
    assert outcome.call_metrics(risks > 0.6) == pytest.approx(
        {
            "mcc": matthews_corrcoef(labels, risks > 0.6, **weights),
            "accuracy": accuracy_score(labels, risks > 0.6, **weights),
        }
    )
    assert outcome.calibration_summary(risks[None])["brier"] == pytest.approx(
        brier_score_loss(labels, risks, **weights)
    )


def test_training_weights_do_not_depend_on_the_test_patients(rng):
    outcome = at_horizon(rng.uniform(0, 16, 200), rng.random(200) < 0.5)
    known_at = outcome.follow_up.known_at.copy()
    known_at[100:] = 0.1
    changed = Binary.of(outcome.labels, FollowUp(known_at=known_at, lost_at=outcome.follow_up.lost_at))
    assert not np.allclose(changed.weights[:100], outcome.weights[:100])
    np.testing.assert_array_equal(*(version.for_training(np.arange(100)).weights for version in (outcome, changed)))


def test_a_true_risk_of_30_percent_is_predicted_as_such_under_heavy_censoring(rng):
    risk = rng.normal(size=2500)
    death = rng.exponential(HORIZON / 0.3 / np.exp(0.7 * risk))
    censoring = rng.uniform(0, 2 * HORIZON, len(risk))
    true_risk = np.mean(death <= HORIZON)
    clinical = pd.DataFrame({"AGE": 60 + 9 * risk, "T": np.minimum(death, censoring), "DIED": death <= censoring})
    task = {"column": "DIED", "positive": True, "negative": False, "time": "T", "horizon": HORIZON}
    results = run(rng.normal(size=(len(risk), 2)), "other", clinical, task=task, cv={"folds": 4})
    best = results.predictions.query("model == 'best' and modalities == 'clinical'")
    assert true_risk == pytest.approx(0.3, abs=0.02)
    assert best["label"].mean() > 0.36, "the analysed patients alone would overstate it"
    assert np.average(best["probability"], weights=best["weight"]) == pytest.approx(true_risk, abs=0.02)
    everyone = {"clinical": clinical.rename_axis("PATIENT_ID"), "x": frame(rng.normal(size=(len(risk), 2)))}
    assert results.model.predict(everyone)["probability"].mean() == pytest.approx(true_risk, abs=0.02)
    treat_all = results.tables["decision_curve"].query("threshold == 0.2")["treat_all"].iloc[0]
    assert treat_all == pytest.approx(true_risk - (1 - true_risk) / 4, abs=0.025)
    assert results.tables["calibration"]["intercept"].abs().max() < 0.08
