import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from studies import Loaded, key, make_tables, write_study


def test_a_fold_in_which_nothing_is_selected_still_has_every_model(tmp_path):
    result = Loaded(write_study(tmp_path)).run()
    row = {str(model): position for position, model in enumerate(result.keys)}
    assert result.selected[key("utest:calls")].features == ()
    np.testing.assert_allclose(result.scores[row["utest_forest:calls"]], 1 / 3)
    assert (
        result.needs[row["hybrid_oob:clinical+calls"]]
        == result.needs[row["hybrid_crossfit:clinical+calls"]]
        == ("clinical",)
    )


def test_best_is_picked_by_inner_auc_among_the_models_of_its_own_set(tmp_path):
    result = Loaded(write_study(tmp_path, models={"best": "pick"})).run()
    for modalities in ("rna", "clinical+rna", "clinical+calls+rna"):
        rivals = [
            row
            for row, model in enumerate(result.keys)
            if "+".join(model.modalities) == modalities and not model.name.startswith(("best", "smallest"))
        ]
        winner = max(rivals, key=result.inner_aucs.__getitem__)
        np.testing.assert_array_equal(
            result.scores[result.keys.index(key(f"best:{modalities}"))], result.scores[winner]
        )
    assert result.needs[result.keys.index(key("best_single:clinical+calls+rna"))] == ("rna",)


def test_inner_scores_of_selected_noise_are_honest_although_oob_scores_are_not(tmp_path, rng):

    tables = make_tables(n_patients=240)
    tables = {
        "clinical": tables["clinical"],
        "rna": pd.DataFrame(rng.normal(size=(240, 3000)).round(2), tables["rna"].index).add_prefix("g"),
    }
    loaded = Loaded(write_study(tmp_path, tables, selection={"screen": "none"}, methods={"forest": {"trees": 200}}))
    fold = loaded.open()
    selections = fold.select(loaded.plan.select_features.steps)
    forest = fold.fit(loaded.plan.models.base, selections).predictions[key("utest_forest:rna")]
    assert roc_auc_score(fold.training.outcome.labels, forest.oob[-1]) > 0.85
    assert forest.inner_auc == pytest.approx(0.5, abs=0.13)


def test_the_compact_model_keeps_the_assay_that_matters_and_drops_the_rest(tmp_path):
    result = Loaded(
        write_study(tmp_path, make_tables(n_patients=150), sensitivity={"enabled": True, "margin": 0.03})
    ).run()
    assert "rna (assay score)" in result.compact_variables
    assert len(result.compact_variables) <= 2
    without = {
        label: roc_auc_score(np.arange(150)[result.test] % 3 == 0, scores)
        for (analysis, _, _, label), scores in zip(result.variants, result.variant_scores, strict=True)
        if analysis == "drop_one"
    }
    assert min(without, key=without.get) == "rna (assay score)"


def test_groups_stay_together_in_outer_and_inner_folds(tmp_path):
    tables = make_tables()
    tables["clinical"]["FAMILY"] = np.arange(72) // 4
    loaded = Loaded(write_study(tmp_path, tables, {"group": "FAMILY"}))
    normalization, family = loaded.normalization(), np.arange(72) // 4
    for name, fold in normalization.folds.items():
        assert not set(family[fold.train]) & set(family[fold.test])
        for train, held in loaded.open(name).training.splits:
            assert not set(family[fold.train][train]) & set(family[fold.train][held])


def test_a_batch_tied_to_the_outcome_is_flagged_and_gives_no_gain_when_sites_are_held_out(tmp_path, rng):
    tables, site = make_tables(n_patients=480), np.arange(480) // 12
    tables["clinical"]["SITE"] = site
    tables["clinical"]["STATUS"] = np.where(rng.random(480) < np.where(site % 2, 0.85, 0.15), "dead", "alive")
    rna = (
        pd.DataFrame(rng.normal(size=(480, 150)) + rng.normal(size=(40, 150))[site], tables["rna"].index)
        .add_prefix("g")
        .round(2)
    )
    tables = {"clinical": tables["clinical"], "rna": rna}
    fooled = Loaded(write_study(tmp_path / "a", tables, {"batch": None})).mean_aucs()
    assert fooled["best:clinical+rna"] - fooled["best:clinical"] > 0.2
    held_out = Loaded(write_study(tmp_path / "b", tables, {"group": "SITE"}))
    assert "batch is tied to the outcome" in " ".join(held_out.task.warnings)
    assert held_out.normalization().folds["r01/f1"].assays["rna"].correction is None
    aucs = held_out.mean_aucs()
    assert aucs["best:clinical+rna"] - aucs["best:clinical"] < 0.08


def test_the_smallest_allowed_class_gives_finite_scores(tmp_path):
    tables = make_tables()
    tables["clinical"]["STATUS"] = ["dead"] * 3 + ["alive"] * 69
    for protocol in ("standard", "ray2014"):
        result = Loaded(write_study(tmp_path, tables, protocol=protocol)).run()
        assert np.isfinite(result.scores).all()
        assert np.all((result.probabilities > 0) & (result.probabilities < 1))


def test_a_modality_with_no_usable_feature_predicts_a_constant(tmp_path):
    tables = make_tables()
    tables["calls"][:] = 1
    # A file in which nothing varies is refused, so one patient differs, who has no outcome.
    tables["calls"].loc["P-001"] = 0
    tables["clinical"].loc["P-001", "STATUS"] = None
    for protocol in ("standard", "ray2014", "polewko2021"):
        result = Loaded(
            write_study(tmp_path, tables, protocol=protocol, methods={"forest": {"trees": 10}, "boruta": {"trees": 10}})
        ).run()
        assert np.isfinite(result.scores).all()
        assert np.ptp(result.scores[result.keys.index(key("best:calls"))]) == 0


def test_clinical_first_is_not_drowned_by_a_wide_assay_of_noise(tmp_path, rng):
    tables = make_tables(n_patients=300)
    tables["calls"] = pd.DataFrame(rng.integers(-1, 2, (300, 3000)), tables["calls"].index).add_prefix("locus")
    result = Loaded(write_study(tmp_path, tables)).run()
    scores = dict(zip(map(str, result.keys), result.scores, strict=True))
    assert np.corrcoef(scores["clinical_first:clinical+calls"], scores["all_bayes:clinical"])[0, 1] > 0.97
    assert roc_auc_score(result.test % 3 == 0, scores["clinical_first:clinical+calls+rna"]) > 0.95
