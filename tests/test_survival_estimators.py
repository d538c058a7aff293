"""What all survival estimators promise. scikit-learn's own checks cannot make a structured `y`."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from references import outside
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from survival_data import harrell_by_pairs, simulated_cohort, structured

from omicsworth import CoxLasso, CoxRidge, SurvivalForest

VALUES, Y = simulated_cohort(0, 90, 4, tied=True)


@pytest.fixture(params=[SurvivalForest(51, random_state=0), CoxRidge(n_alphas=20), CoxLasso(n_alphas=20)], ids=repr)
def model(request):
    return clone(request.param)


def test_the_docstring_s_example_runs(model):
    (example,) = [test for test in doctest.DocTestFinder().find(type(model), globs={}) if test.examples]
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ],
)
def test_parameters_follow_scikit_learn_s_rules(model, check):
    check(type(model).__name__, model)


def test_the_score_is_harrell_s_c_and_a_higher_prediction_is_earlier(model):
    new_values, new_y = simulated_cohort(1, 300, 4, tied=True)
    expected = harrell_by_pairs(new_y, model.fit(VALUES, Y).predict(new_values))
    assert model.score(new_values, new_y) == pytest.approx(expected)
    assert expected > 0.65


def test_a_pickled_or_refitted_model_predicts_the_same(model):
    expected = model.fit(VALUES, Y).predict(VALUES)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(VALUES), expected)
    model.fit(*simulated_cohort(1, 50, 7))
    np.testing.assert_array_equal(model.fit(VALUES, Y).predict(VALUES), expected)


@pytest.mark.parametrize("n_columns", [4, 5000])
def test_threads_change_nothing(model, n_columns):
    values, y = simulated_cohort(0, 60, n_columns)
    one = model.fit(values, y).predict(values)
    np.testing.assert_array_equal(model.set_params(n_jobs=3).fit(values, y).predict(values), one)


def test_a_patient_s_score_does_not_depend_on_who_else_is_scored(model):
    together = model.fit(VALUES, Y).predict(VALUES)
    np.testing.assert_array_equal([model.predict(row[None])[0] for row in VALUES], together)


def test_inputs_are_only_read(model):
    values = VALUES.copy()
    y = Y.copy()
    values.flags.writeable = y.flags.writeable = False
    model.fit(values, y).score(values, y)


def test_it_works_in_a_pipeline_and_a_search(model):
    values = np.where(np.eye(*VALUES.shape), np.nan, VALUES)
    pipeline = make_pipeline(SimpleImputer(), model)
    search = GridSearchCV(pipeline, {"simpleimputer__strategy": ["mean", "median"]}, cv=2, error_score="raise")
    assert search.fit(values, Y).best_score_ > 0.6


def test_features_must_be_those_of_the_fit(model):
    table = pd.DataFrame(VALUES, columns=list("abcd"))
    with pytest.raises(NotFittedError):
        model.predict(table)
    assert model.fit(table, Y).feature_names_in_.tolist() == list("abcd")
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[list("dcba")])
    with pytest.raises(ValueError, match="expecting 4 features"):
        model.fit(VALUES, Y).predict(VALUES[:, :3])


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_missing_and_infinite_features_are_refused(model, value):
    values = np.where(np.eye(*VALUES.shape), value, VALUES)
    with pytest.raises(ValueError, match="Input X contains"):
        model.fit(values, Y)
    with pytest.raises(ValueError, match="Input X contains"):
        model.fit(VALUES, Y).predict(values)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "structured array"),
        (Y.time, "structured array"),
        (np.column_stack([Y.event, Y.time]), "structured array"),
        (np.rec.fromarrays([Y.time, Y.event], names="months,died"), 'first field of y, "months"'),
        (structured(Y.event.astype(int), Y.time), "True for an event"),
        (structured(Y.event, Y.time.astype(str)), "times as numbers"),
        (structured(Y.event, np.append(Y.time[:-1], np.nan)), "row 89 has nan"),
        (structured(Y.event, np.append(Y.time[:-1], -2)), "row 89 has -2"),
        (structured(Y.event & False, Y.time), "no events"),
        (structured(Y.event | True, np.ones(90)), "No two patients can be compared"),
        (Y[:-1], "89 entries, but X has 90"),
    ],
)
def test_a_bad_outcome_is_explained(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(VALUES, y)
    with pytest.raises(ValueError, match=message):
        model.fit(VALUES, Y).score(VALUES, y)


def test_expression_predicts_survival_in_lower_grade_glioma(model):
    folder = outside("data/survival/tcga_lgg")
    rna = pd.read_csv(folder / "rna.tsv.gz", sep="\t", index_col=0)
    clinical = pd.read_csv(folder / "clinical.tsv", sep="\t", index_col=0).loc[rna.index]
    y = structured(clinical["event"] == 1, clinical["time"])
    folds = KFold(3, shuffle=True, random_state=0)
    assert cross_val_score(model, rna, y, cv=folds).mean() > 0.78
    shuffled = np.random.default_rng(0).permutation(y)
    assert cross_val_score(model, rna, shuffled, cv=folds).mean() == pytest.approx(0.5, abs=0.07)
