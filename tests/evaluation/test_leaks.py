"""These run every registered method, so a new one is covered as soon as it is registered."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from studies import EVERY_METHOD, Loaded, make_tables, write_study

from omicsworth.core.matrix import Matrix
from omicsworth.core.threads import use_threads
from omicsworth.evaluation.selecting import select_fold
from omicsworth.normalization.omics_fit import fit_omics
from omicsworth.outcomes.binary import Binary
from omicsworth.study.methods import REGISTRY, named
from omicsworth.study.model_plan import ModelPlan
from omicsworth.study.options import Protocol
from omicsworth.study.settings import Recipe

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


@pytest.mark.parametrize("selector", named("selector", "filter"))
def test_an_inner_fold_s_selection_sees_neither_the_outcome_nor_the_values_of_its_held_rows(original, rng, selector):
    protocol = Protocol.model_validate(
        {"methods": {"boruta": {"trees": 50, "max_runs": 30}}, "selection": {"top": 5, "screen": "none"}}
    )
    models = protocol.models.model_copy(update={"omics": [f"{selector}_ridge"]})
    plan = ModelPlan(protocol.model_copy(update={"models": models}), {"rna": "expression"})
    training = original[0].open().training
    held = training.splits[0].held
    matrix = training.matrices["rna"]
    labels, values = training.outcome.labels.copy(), matrix.take(matrix.columns).copy()

    def inner_and_outer(labels, values):
        changed = replace(training, outcome=Binary.of(labels), matrices={"rna": Matrix.of(values)}, _joined={})
        vars(changed)["splits"] = training.splits
        selections = select_fold(changed, list(plan.selections.values()), {}, {"rna": list(map(str, range(24)))})
        subsets = selections.of(plan.base[0].parts[0], changed)
        return subsets[0].entry.tolist(), subsets[-1].entry.tolist()

    inner, outer = inner_and_outer(labels, values)
    labels[held] = 1 - labels[held]
    values[held] = rng.random((len(held), matrix.n_columns))
    values[held, -4:] = labels[held, None]
    changed_inner, changed_outer = inner_and_outer(labels, values)
    assert changed_inner == inner
    assert changed_outer != outer or selector == "all"


@pytest.mark.parametrize("kind", ["expression", "protein", "microbiome"])
def test_depth_gaps_and_logs_are_learned_from_training_rows_alone(rng, kind):
    values = rng.poisson(rng.lognormal(0, 1, (60, 80)) * 2 ** rng.uniform(0, 9, 80)).astype(np.float32)
    values[rng.random(values.shape) < np.linspace(0.4, -1, 80)] = np.nan

    def first_test_row(values):
        transform = fit_omics(values, np.arange(40), [""] * 40, Recipe(kind=kind, clip=0.01))
        assert transform.reading.depth
        assert len(transform.reading.gaps.marks)
        matrix = transform.apply(values, np.arange(40, 60), [""] * 20)
        return matrix.take(matrix.columns)[0]

    changed = values.copy()
    changed[41:] = 1000 * rng.normal(size=(19, 80))
    np.testing.assert_array_equal(first_test_row(changed), first_test_row(values))
