import numpy as np
import pytest
from references import golden
from survival_data import (
    NARROW,
    cox_loss,
    golden_cohort,
    harrell_by_pairs,
    martingale_residuals,
    risk_set_chances,
    simulated_cohort,
)

from omicsworth.outcomes.survival import Survival


@pytest.mark.parametrize("name", NARROW)
def test_concordance_matches_r(name):
    _, y, table = golden_cohort(name)
    outcome = Survival.of(y.event, y.time)
    found = [outcome.concordance(table[column].to_numpy()) for column in ("score_a", "score_b")]
    assert found == pytest.approx(golden(name)["harrell"], abs=1e-12)
    assert outcome.concordance(np.zeros(len(y))) == 0.5


@pytest.mark.parametrize("seed", range(20))
def test_concordance_is_the_count_over_all_pairs(seed):
    values, y = simulated_cohort(seed, 8 + 7 * seed, 1, tied=seed % 2)
    scores = values[:, 0].round(seed % 3)
    assert Survival.of(y.event, y.time).concordance(scores) == pytest.approx(harrell_by_pairs(y, scores), abs=1e-14)


def test_a_score_that_is_not_a_number_has_no_concordance():
    with pytest.raises(FloatingPointError):
        Survival.of([True, True], [1, 2]).concordance(np.array([np.nan, 0]))


@pytest.mark.parametrize("name", NARROW)
def test_likelihood_residuals_and_baseline_match_r(name):
    values, y, _ = golden_cohort(name)
    reference = golden(name)
    outcome = Survival.of(y.event, y.time)
    likelihood = outcome.partial_likelihood()
    scores = values @ reference["cox"]["coef"]
    log_likelihoods = [-likelihood.value_at(np.zeros(len(y))), -likelihood.value_at(scores)]
    assert log_likelihoods == pytest.approx(reference["cox"]["loglik_null_and_fit"], abs=1e-8)
    np.testing.assert_allclose(-likelihood.gradient_at(scores), reference["cox"]["martingale"], atol=1e-9)
    risks = outcome.baseline_hazard(scores).risks(scores[:5], np.array(reference["grid"]))
    np.testing.assert_allclose(1 - risks, reference["baseline"]["survival_first5"], atol=1e-9)


@pytest.mark.parametrize("spread", [1, 30, 5000])
@pytest.mark.parametrize("tied", [False, True])
def test_the_derivatives_are_exact_however_far_the_scores_are_apart(spread, tied):
    values, y = simulated_cohort(spread, 60, 5, tied=tied)
    scores = spread * values[:, 0]
    likelihood = Survival.of(y.event, y.time).partial_likelihood()
    residuals = martingale_residuals(y, scores)
    assert likelihood.value_at(scores) == pytest.approx(cox_loss(y, scores), rel=1e-12)
    np.testing.assert_allclose(-likelihood.gradient_at(scores), residuals, atol=1e-9)

    chances = risk_set_chances(y, scores)
    hessian = np.diag(chances.sum(axis=0)) - chances.T @ chances
    model = likelihood.least_squares_at(scores)
    centred = model.centre(values.T.copy(), np.float64)
    np.testing.assert_allclose(centred * model.curvature @ centred.T, values.T @ hessian @ values, atol=1e-6)
    np.testing.assert_allclose(centred @ model.residual, residuals @ values, atol=1e-9)
    product = likelihood.expansion_at(scores).hessian_times(values[:, 1].copy())
    np.testing.assert_allclose(product, hessian @ values[:, 1], atol=1e-9)
