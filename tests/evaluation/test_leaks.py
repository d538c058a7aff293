"""These run every registered method, so a new one is covered as soon as it is registered."""

import numpy as np
import pandas as pd
import pytest
from studies import EVERY_METHOD, Loaded, make_tables, write_study

from omicsworth.core.threads import use_threads
from omicsworth.study.methods import REGISTRY

FOLD = np.arange(72) // 3 % 3 + 1
HELD = FOLD == 1


def run(folder, tables, **options):
    task = {"column": "STATUS", "positive": "dead", "negative": "alive", "folds": "folds.tsv"}
    path = write_study(folder, tables, {"tasks": {"died": task}}, **EVERY_METHOD | options)
    pd.DataFrame({"patient": make_tables()["clinical"].index, "repeat": 1, "fold": FOLD}).to_csv(
        folder / "folds.tsv", sep="\t", index=False
    )
    loaded = Loaded(path)
    return loaded, loaded.run()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return run(tmp_path_factory.mktemp("original"), make_tables())


def assert_same(result, expected, patients=slice(None)):
    assert result.keys == expected.keys
    for name in ("scores", "probabilities", "predicted", "variant_scores"):
        np.testing.assert_array_equal(getattr(result, name)[:, patients], getattr(expected, name)[:, patients])


def with_other_test_features(tables):
    others, strange = np.flatnonzero(HELD)[1:], make_tables(seed=9)
    tables["rna"].iloc[others] = 1000 * strange["rna"].iloc[others].abs()
    tables["calls"] = tables["calls"].astype(float)
    tables["calls"].iloc[others] = 7.5
    tables["clinical"] = tables["clinical"].astype({"GRADE": float})
    tables["clinical"].iloc[others, :4] = [140.0, "0", 2.5, "new"]
    return tables


def test_every_registered_method_is_run(original):
    plan = original[0].plan.models
    used = {step.learner.name for step in plan.steps if hasattr(step, "learner")} | {
        step.selector.name for step in plan.selections.values()
    }
    assert used | {"all"} == {name for name, method in REGISTRY.items() if not method.is_foreign}
    assert np.isfinite(original[1].scores).all()


def test_changing_test_labels_leaves_scores_unchanged(original, tmp_path):
    tables = make_tables()
    tables["clinical"].loc[HELD, "STATUS"] = (
        tables["clinical"].loc[HELD, "STATUS"].map({"dead": "alive", "alive": "dead"})
    )
    assert_same(run(tmp_path, tables)[1], original[1])


def test_changing_other_test_patients_leaves_a_patient_s_score_unchanged(original, tmp_path):
    result = run(tmp_path, with_other_test_features(make_tables()))[1]
    assert_same(result, original[1], slice(0, 1))
    assert not np.array_equal(result.scores, original[1].scores)


def test_the_order_of_rows_columns_and_modalities_and_the_threads_change_nothing(original, tmp_path):
    tables = {
        name: table.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
        for name, table in reversed(make_tables().items())
    }
    with use_threads(2):
        assert_same(run(tmp_path, tables | {"rna": tables["rna"].T})[1], original[1])


def test_the_whole_cohort_option_does_leak(tmp_path):
    """Shows that the tests above could fail."""
    options = {"normalization": {"whole_cohort": True}, "models": {"clinical": "boruta_forest"}}
    plain, changed = (
        run(tmp_path / name, tables, **options)[1]
        for name, tables in (("a", make_tables()), ("b", with_other_test_features(make_tables())))
    )
    assert not np.allclose(plain.scores[:, 0], changed.scores[:, 0])
