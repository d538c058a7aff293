"""Learners that a user or a developer adds."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from references import ROOT
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from studies import Loaded, command, edit_study, key, make_tables, planned_jobs, snakemake, table, write_study
from synthetic import latent, run

from omicsworth import InputError, load_model
from omicsworth.cli import main
from omicsworth.study.methods import REGISTRY
from omicsworth.workflow.plan import Plan

BOOSTING = {
    "estimator": "sklearn.ensemble:HistGradientBoostingClassifier",
    "parameters": {"max_iter": 10, "min_samples_leaf": 3},
    "grid": {"max_depth": [2, 4]},
}
TWO_FOLDS = {"folds": 2, "repeats": 1, "inner_folds": 2}
PIPELINE = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def scaled():
    return make_pipeline(StandardScaler(), LogisticRegression())
"""
CENTROID = """
from omicsworth.core.records import Scorer
from omicsworth.learners.base import Fit, Learner, Trial

class Centroids(Scorer):
    controls: object
    cases: object

    def score(self, values):
        return ((values - self.controls) ** 2 - (values - self.cases) ** 2).sum(axis=1)

def fitted(values, outcome):
    return Centroids(*(values[outcome.labels == label].mean(axis=0, dtype=float) for label in (0, 1)))

class CentroidLearner(Learner):
    def trial(self, design, split, outcome, seed):
        values = design.matrix.take(design.columns)
        return Trial(fitted(values[split.train], outcome).score(values[split.held])[None])

    def fit(self, design, outcome, setting, seed):
        return Fit(fitted(design.matrix.take(design.columns), outcome), "")
"""
REGISTRY_LINE = (
    'register(Method(name="centroid", role="learner", label="nearest centroid", citation="A citation.", '
    'implementation="learners.centroid:CentroidLearner", records=("Centroids",), seconds=lambda work: 3600))'
)


def rna_tables():
    return {name: frame for name, frame in make_tables().items() if name != "calls"}


def test_one_file_and_one_registry_line_add_a_learner_everywhere(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src")
    (tmp_path / "src/omicsworth/learners/centroid.py").write_text(CENTROID)
    with (tmp_path / "src/omicsworth/study/methods/learner_methods.py").open("a") as file:
        print(REGISTRY_LINE, file=file)
    models = {"clinical": "all_centroid", "omics": "all_centroid", "early": [], "clinical_first": False, "hybrid": []}
    write_study(
        tmp_path, rna_tables(), cv=TWO_FOLDS, models=models, final={"model": "all_centroid", "modalities": "rna"}
    )
    changed = {"PYTHONPATH": str(tmp_path / "src")}

    costs = command(tmp_path, "omicsworth", "check", "study.yaml", **changed)
    hours = next(float(line.split()[2]) for line in costs.splitlines() if line.startswith("fit_models"))
    assert hours == pytest.approx(3 * 2 * 3.4, abs=0.01), "three folds, two modalities, and 3.4 fits of an hour"
    snakemake(tmp_path, **changed)
    assert table(tmp_path, "performance").query("model == 'all_centroid' and modalities == 'rna'")["auc"].item() > 0.9
    page = (tmp_path / "results/report.html").read_text()
    assert "modelled by nearest centroid [2]" in page
    assert "<li>A citation.</li>" in page
    words = "omicsworth", "predict", "results/models/c/died.model", "--input=rna=rna.tsv", "--output=risk.tsv"
    command(tmp_path, *words, **changed)
    risks = pd.read_csv(tmp_path / "risk.tsv", sep="\t")
    assert np.mean(risks["predicted"] == (np.arange(72) % 3 == 0)) > 0.9
    with pytest.raises(InputError, match='"Centroids", from a method that this omicsworth does not have'):
        load_model(tmp_path / "results/models/c/died.model")


def test_users_learners_run_in_the_workflow_and_stay_out_of_best_and_the_saved_model(tmp_path):
    learners = {
        "boosting": BOOSTING,
        "mine": {"estimator": "my_models:scaled", "grid": {"logisticregression__C": ["1e-2", 1]}},
    }
    models = {"omics": ["all_bayes", "utest_boosting"]}
    path = write_study(tmp_path, rna_tables(), cv=TWO_FOLDS, learners=learners, models=models)
    (tmp_path / "my_models.py").write_text(PIPELINE)
    snakemake(tmp_path)
    aucs = table(tmp_path, "performance").set_index(["model", "modalities"])["auc"]
    compared = table(tmp_path, "learners").set_index(["model", "modalities"])
    assert list(compared.index) == [("all_mine", "clinical"), ("utest_boosting", "rna"), ("all_mine", "rna")]
    assert aucs["utest_boosting", "rna"] > 0.75
    row = compared.loc["utest_boosting", "rna"]
    assert row["low"] < row["delta_auc"] == pytest.approx(aucs["utest_boosting", "rna"] - aucs["best", "rna"], abs=1e-5)
    assert "HistGradientBoostingClassifier" in (tmp_path / "results/report.html").read_text()

    (tmp_path / "my_models.py").write_text(PIPELINE.replace("LogisticRegression())", "LogisticRegression(tol=1))"))
    jobs = planned_jobs(tmp_path)
    assert (jobs["fit_models"], "select_features" in jobs) == (3, False)

    code = (
        "import omicsworth, sys; omicsworth.load_model('results/models/c/died.model'); print('sklearn' in sys.modules)"
    )
    assert command(tmp_path, sys.executable, "-c", code).strip() == "False"
    edit_study(path, lambda study: study.update(learners={}, models={"omics": "all_bayes"}))
    for model, expected in Loaded(path).mean_aucs().items():
        assert aucs[tuple(model.split(":"))] == pytest.approx(expected, abs=1e-6)


def test_a_user_s_learner_is_tuned_as_scikit_learn_s_grid_search_does_on_the_same_inner_folds(tmp_path):
    grid = {"gamma": [1e-3, 0.3, 30], "C": [0.1, 10]}
    loaded = Loaded(write_study(tmp_path, learners={"rbf": {"estimator": "sklearn.svm:SVC", "grid": grid}}))
    fold, result = loaded.open(), loaded.run()
    train, test = (side.matrices["calls"].take(np.arange(9)).astype(float) for side in (fold.training, fold.patients))
    settings = [{"gamma": [gamma], "C": [cost]} for gamma in grid["gamma"] for cost in grid["C"]]
    search = GridSearchCV(SVC(), settings, scoring="roc_auc", cv=fold.training.splits)
    search.fit(train, fold.training.outcome.labels)
    row = result.keys.index(key("all_rbf:calls"))
    assert result.inner_aucs[row] == pytest.approx(search.best_score_)
    np.testing.assert_allclose(result.scores[row], search.decision_function(test))


def test_evaluate_takes_estimator_objects_and_leaves_them_unfitted():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    learners = {
        "plain": pipeline,
        "tuned": {"estimator": pipeline, "grid": {"logisticregression__C": np.logspace(-2, 0, 3)}},
    }
    results = run(
        latent(), "other", learners=learners, models={"late": ["mean", "plain"], "omics": ["all_bayes", "all_tuned"]}
    )
    assert set(results.tables["learners"]["model"]) == {"stacked_plain", "all_tuned"}
    assert "Do your own learners do better?" in repr(results)
    assert not hasattr(pipeline[-1], "coef_")


def test_a_built_in_method_can_be_named_twice_with_different_options(tmp_path):
    options = {
        "learners": {"strict": {"method": "ridge", "options": {"variances": [1e-3]}}},
        "selectors": {"slow": {"method": "svmrfe", "options": {"step": 0.1}}},
        "models": {"omics": ["all_ridge", "slow_strict", "all_strict"]},
    }
    twice = Loaded(write_study(tmp_path / "a", methods={"ridge": {"variances": [10]}}, **options)).run()
    for name, variance in (("all_ridge:rna", 10), ("all_strict:rna", 1e-3)):
        once = Loaded(write_study(tmp_path / "b", methods={"ridge": {"variances": [variance]}})).run()
        scores = twice.scores[twice.keys.index(key(name))]
        np.testing.assert_array_equal(scores, once.scores[once.keys.index(key("all_ridge:rna"))])
    assert key("slow_strict:rna") in twice.chosen[twice.keys.index(key("best:rna"))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": {"forest": BOOSTING}}, 'learners: the name "forest" is taken'),
        ({"learners": {"x": BOOSTING}, "selectors": {"x": {"method": "utest"}}}, 'the name "x" is taken'),
        ({"selectors": {"all_poly": {"method": "utest"}}}, '"all_poly_svm" could be'),
        ({"learners": {"best": {"method": "mean"}}, "models": {"late": "best"}}, 'the name "best" is taken'),
        ({"models": {"late": {"combiner": "mean", "name": "all_ridge"}}}, 'the name "all_ridge" is taken'),
        ({"learners": {"x": {"method": "ridge", "options": {"variance": 1}}}}, 'Did you mean "variances"'),
        ({"learners": {"x": {"method": "forest", "options": {"trees": 0}}}}, "learners.x: options.trees"),
        ({"learners": {"x": {"estimator": "sklearn.svm.SVC"}}}, "is not `module:name`"),
        ({"learners": {"x": {"estimator": "sklearn.svm:SVX"}}}, 'The learner "x" cannot be made'),
        ({"learners": {"x": BOOSTING | {"grid": {"depth": [1]}}}}, "Invalid parameter 'depth'"),
        ({"learners": {"x": BOOSTING}, "models": {"clinical": "all_x"}}, "models.clinical needs a built-in model"),
        ({"learners": {"x": BOOSTING}, "final": {"model": "all_x", "modalities": "rna"}}, "runs no code but ours"),
    ],
)
def test_check_names_clashes_and_mistakes(tmp_path, capsys, options, message):
    assert main(["check", str(write_study(tmp_path, **options))]) == 2
    assert message in capsys.readouterr().err


def test_a_learner_that_fails_is_named():
    with pytest.raises(InputError, match='The learner "mine" cannot be fitted: InvalidParameterError'):
        run(latent(), "other", learners={"mine": LogisticRegression(C=-1)})


def test_a_method_that_does_not_support_the_outcome_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setitem(REGISTRY, "lasso", replace(REGISTRY["lasso"], outcomes=()))
    with pytest.raises(InputError, match='"lasso" cannot fit task "died", whose outcome is binary'):
        Plan.of_file(write_study(tmp_path)).all_settings()
