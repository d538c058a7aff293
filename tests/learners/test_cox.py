import numpy as np
import pytest
from references import golden
from sklearn.model_selection import KFold
from survival_data import NARROW, cox_loss, golden_cohort, martingale_residuals, simulated_cohort, structured

from omicsworth import CoxLasso, CoxRidge
from omicsworth.learners.ridge import Axes
from omicsworth.outcomes.survival import Survival

both_models = pytest.mark.parametrize("kind", [CoxRidge, CoxLasso])


@pytest.mark.parametrize("name", [*NARROW, "surv_wide"])
def test_ridge_matches_r(name):
    values, y, _ = golden_cohort(name)
    for reference in golden(name)["ridge"]:
        model = CoxRidge(reference["theta"], standardize=False).fit(values, y)
        np.testing.assert_allclose(model.coef_, reference["coef"], atol=1e-6)
        assert -cox_loss(y, model.predict(values)) == pytest.approx(reference["loglik"], abs=1e-4)


@pytest.mark.parametrize("name", [*NARROW, "surv_wide"])
def test_ridge_on_an_offset_matches_r(name):
    values, y, table = golden_cohort(name)
    reference = golden(name)["ridge_offset"]
    axes = Axes(values, np.arange(len(y)), dual=False)
    loss = Survival.of(y.event, y.time).partial_likelihood()
    (solution,) = axes.path(loss, [1 / reference["theta"]], table["offset"].to_numpy(copy=True))
    np.testing.assert_allclose(axes.coefficients(solution), reference["coef"], atol=1e-4)


@pytest.mark.parametrize("name", [*NARROW, "surv_wide"])
def test_the_lasso_matches_glmnet(name):
    values, y, _ = golden_cohort(name)
    reference = golden(name)["lasso"]
    for penalty, weights in zip(reference["lambda"], reference["coef"], strict=True):
        found = CoxLasso(penalty, standardize=False).fit(values, y).coef_
        np.testing.assert_allclose(found, weights, atol=1e-5)
        np.testing.assert_array_equal(found != 0, np.array(weights) != 0)


@pytest.mark.parametrize("name", NARROW)
def test_the_lasso_s_path_starts_where_glmnet_s_does(name):
    values, y, _ = golden_cohort(name)
    assert CoxLasso(standardize=False).fit(values, y).alphas_[0] == pytest.approx(golden(name)["lambda_max"], rel=1e-6)


@both_models
@pytest.mark.parametrize("name", NARROW)
def test_risks_without_a_penalty_match_r(kind, name):
    values, y, _ = golden_cohort(name)
    reference = golden(name)
    risks = kind(1e-6).fit(values, y).predict_risk(values[:5], reference["grid"])
    np.testing.assert_allclose(1 - risks, reference["baseline"]["survival_first5"], atol=1e-4)


@pytest.mark.parametrize("name", NARROW)
def test_a_model_without_weights_scores_a_half_and_predicts_kaplan_meier(name):
    values, y, _ = golden_cohort(name)
    reference = golden(name)
    constant = np.full((len(y), 2), 0.1)
    models = [(CoxLasso(10), values), (CoxLasso(), constant), (CoxRidge(), constant)]
    for model, features in models:
        assert model.fit(features, y).score(features, y) == 0.5
        risks = model.predict_risk(features[:1], reference["grid"])[0]
        np.testing.assert_allclose(1 - risks, reference["kaplan_meier_on_grid"], atol=1e-12)


def hard_cohort(seed):
    values, y = simulated_cohort(seed, 70, [5, 40, 300][seed % 3], tied=seed % 2)
    if seed % 4 == 1:
        values = 0.1 * values + values[:, :1]
    elif seed % 4 == 2:
        values[:, 1] = -y.time.argsort().argsort()  # This orders the times perfectly.
    elif seed % 4 == 3:
        values[:, 1] = values[:, 0]
        values[0, 2] = 17_000
    return values, y


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("alpha", [None, 0.01])
def test_ridge_meets_the_optimality_conditions(seed, alpha):
    values, y = hard_cohort(seed)
    model = CoxRidge(alpha).fit(values, y)
    scales = values.std(axis=0)
    slopes = martingale_residuals(y, model.predict(values)) @ values / scales
    np.testing.assert_allclose(slopes, model.alpha_ * model.coef_ * scales, atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("alpha", [None, 0.005])
def test_the_lasso_meets_the_optimality_conditions(seed, alpha):
    values, y = hard_cohort(seed)
    model = CoxLasso(alpha).fit(values, y)
    slopes = martingale_residuals(y, model.predict(values)) @ values / values.std(axis=0) / len(y) / model.alpha_
    used = model.coef_ != 0
    assert np.abs(slopes).max() < 1.002
    np.testing.assert_allclose(slopes[used], np.sign(model.coef_[used]), atol=0.002)


@pytest.mark.parametrize("n_columns", [6, 200])
@pytest.mark.parametrize(("kind", "alphas"), [(CoxRidge, [3000, 300, 30]), (CoxLasso, [0.4, 0.2, 0.1])])
def test_the_cross_validated_loss_is_that_of_models_that_saw_only_their_training_rows(kind, alphas, n_columns):
    values, y = simulated_cohort(0, 80, n_columns, tied=True)
    expected = np.zeros(len(alphas))
    for train, _ in KFold(4).split(values):
        for index, alpha in enumerate(alphas):
            scores = kind(alpha, standardize=False).fit(values[train], y[train]).predict(values)
            expected[index] += cox_loss(y, scores) - cox_loss(y[train], scores[train])
    model = kind(alphas[::-1], cv=KFold(4), standardize=False).fit(values, y)
    np.testing.assert_allclose(model.cv_loss_, expected, atol=0.05)
    assert model.alpha_ == alphas[expected.argmin()]


@pytest.mark.parametrize("seed", range(4))
def test_stopping_early_chooses_the_penalty_that_the_whole_path_does(seed):
    values, y = simulated_cohort(seed, 80, 200, effect=seed / 2)
    stopped = CoxLasso().fit(values, y)
    whole = CoxLasso(stopped.alphas_[0] * np.geomspace(1, 0.01, 100)).fit(values, y)
    assert len(stopped.alphas_) < len(whole.alphas_) == 100
    assert stopped.alpha_ == whole.alpha_


@both_models
@pytest.mark.parametrize("n_columns", [5, 150])
def test_units_offsets_order_and_constant_columns_change_nothing(kind, n_columns, rng):
    values, y = simulated_cohort(1, 90, n_columns)
    expected = kind().fit(values, y).predict(values)
    changed = (values + 1e6) * np.geomspace(1e-8, 1e8, n_columns)
    changed = np.column_stack([changed[:, ::-1], np.full(90, 0.1)])
    rows = rng.permutation(90)
    model = kind().fit(changed[rows], structured(y.event, 365 * y.time)[rows])
    np.testing.assert_allclose(model.predict(changed), expected, atol=1e-4)
    assert model.coef_[-1] == 0


@both_models
def test_risks_are_near_the_true_ones(kind):
    values, y = simulated_cohort(0, 3000, 3)
    new = np.array([[-1.0, 0, 0], [0, 0, 0], [1, 0, 0]])
    times = np.array([0, 2, 10])
    true_risks = 1 - np.exp(-np.outer(np.exp(new[:, 0]), times / 10))
    np.testing.assert_allclose(kind(n_alphas=20).fit(values, y).predict_risk(new, times), true_risks, atol=0.03)


@both_models
@pytest.mark.parametrize("time", [-1, np.nan, 1e6])
def test_there_is_no_risk_outside_the_follow_up(kind, time):
    values, y = simulated_cohort(0, 40, 3)
    with pytest.raises(ValueError, match="followed from 0 to"):
        kind(0.1).fit(values, y).predict_risk(values, [1, time])


@both_models
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0}, "alpha must be"),
        ({"alpha": [1, np.nan]}, "alpha must be"),
        ({"alpha": "auto"}, "alpha must be"),
        ({"alpha": []}, "alpha must be"),
        ({"n_alphas": 1}, "n_alphas must be"),
        ({"cv": 1}, "cv must be"),
        ({"cv": 39}, "39 folds need as many events"),
        ({"cv": []}, "no folds"),
    ],
)
def test_bad_options_are_named(kind, options, message):
    with pytest.raises(ValueError, match=message):
        kind(**options).fit(*simulated_cohort(0, 40, 3))


@both_models
def test_features_that_vary_only_before_the_first_event_get_no_weight(kind):
    _, y = simulated_cohort(0, 40, 1)
    y[0] = (False, 0)
    values = np.eye(40, 1)
    np.testing.assert_allclose(kind().fit(values, y).coef_, 0, atol=1e-9)
