"""Replicates, the audit, and how their findings reach the report."""

import re

import numpy as np
import pandas as pd
import pytest
from references import outside
from scipy.stats import chi2_contingency
from studies import Loaded, make_tables, write_study
from synthetic import CASE, auc, clinical_table, latent, levels, run, verdict, warnings_of

from omicsworth import InputError
from omicsworth.cohort.audit import association_p
from omicsworth.cohort.double_entries import double_entries
from omicsworth.cohort.replicates import replicate_pairs

DIED = {"column": "STATUS", "positive": "dead", "negative": "alive"}


def pairs_in(values):
    return {tuple(sorted(pair)) for pair in replicate_pairs(values).tolist()}


def test_the_test_of_association_is_pearson_s(rng):
    categories, strata = rng.integers(0, 4, 200), rng.integers(0, 3, 200)
    assert association_p(categories, strata) == pytest.approx(chi2_contingency(pd.crosstab(categories, strata)).pvalue)


@pytest.mark.parametrize("n_features", [1, 2, 3, 5, 10, 30, 300])
def test_different_patients_are_no_replicates_however_few_the_features(rng, n_features):
    values = rng.normal(size=(400, n_features))
    subtypes = 3 * rng.normal(size=(12, n_features))[np.arange(400) % 12]
    for assay in (values, values.round(1), values + subtypes, values > 1.6, np.rint(values).clip(-1, 1)):
        assert pairs_in(assay.astype(float)) == set()


@pytest.mark.parametrize(("n_features", "noise"), [(5, 0), (20, 0.15), (500, 0.6)])
def test_a_few_replicates_are_found_among_many_patients(rng, n_features, noise):
    values = rng.normal(size=(200, n_features))
    values[[50, 60, 61]] = values[[5, 6, 6]]
    values += noise * rng.normal(size=values.shape)
    assert pairs_in(values) == {(5, 50), (6, 60), (6, 61), (60, 61)}


@pytest.mark.parametrize("name", ["tcga_brca/mirna_rpm", "tcga_blca/rppa", "survival/tcga_luad/rna"])
def test_in_real_assays_copies_with_technical_noise_are_found_and_no_other_patients(rng, name):
    table = pd.read_csv(outside(f"data/{name}.tsv.gz"), sep="\t", index_col=0).select_dtypes("number")
    values = (table if table.index[0].startswith("TCGA") else table.T).dropna(axis=1).to_numpy()[:300]
    values = values[:, np.median(values != 0, axis=0) == 1]
    spread = np.subtract(*np.quantile(values, [0.75, 0.25], axis=0))
    copies = values[:10] + 0.1 * spread * rng.normal(size=(10, values.shape[1]))
    assert pairs_in(np.vstack([values, copies])) == {(row, 300 + row) for row in range(10)}


def test_double_entries_with_few_mutations_are_told_by_their_clinical_rows(rng):
    calls, ages = (rng.random((400, 30)) < 0.08).astype(float), rng.integers(40, 80, (400, 1)).astype(float)
    assert len(double_entries(calls, ages)) == 0
    found = double_entries(np.tile(calls[:60], (2, 1)), np.tile(ages[:60], (2, 1)))
    assert np.sum(np.ptp(found, axis=1) == 60) >= np.sum(calls[:60].any(axis=1)) - 4


def test_replicates_that_imported_folds_would_split_are_moved_into_one(tmp_path):
    tables = make_tables()
    tables["rna"].iloc[3] = tables["rna"].iloc[0]
    path = write_study(tmp_path, tables, {"tasks": {"died": DIED | {"folds": "folds.tsv"}}})
    folds = pd.DataFrame({"patient": tables["rna"].index, "repeat": 1, "fold": np.arange(72) // 3 % 3 + 1})
    folds.to_csv(tmp_path / "folds.tsv", sep="\t", index=False)
    assert np.flatnonzero(Loaded(path).task.imported_folds[0] + 1 != folds["fold"]).tolist() == [3]


def test_a_class_that_is_too_small_once_replicates_count_as_one_is_refused_by_name(tmp_path):
    tables = make_tables()
    tables["clinical"]["STATUS"] = ["dead"] * 3 + ["alive"] * 69
    tables["rna"].iloc[1] = tables["rna"].iloc[0]
    with pytest.raises(InputError, match='kept together: "P-000 = P-001"'):
        Loaded(write_study(tmp_path, tables))


def test_replicates_join_the_study_s_own_groups(tmp_path):
    tables = make_tables()
    tables["clinical"]["FAMILY"] = np.arange(72) // 2
    tables["rna"].iloc[9] = tables["rna"].iloc[0]
    groups = Loaded(write_study(tmp_path, tables, {"group": "FAMILY"})).task.groups
    assert np.flatnonzero(groups == groups[0]).tolist() == [0, 1, 8, 9]
    assert len(set(groups)) == 35


def test_a_patient_whose_row_is_empty_lacks_the_assay(tmp_path):
    tables = make_tables()
    tables["rna"].iloc[4] = np.nan
    assert Loaded(write_study(tmp_path, tables)).task.left_out == {"no rna data": ("P-004",)}


def test_a_feature_that_is_the_outcome_is_named_beside_each_verdict_on_its_assay():
    values = latent(effect=0)
    values[:, 42] = CASE + 0.01 * values[:, 42]
    page = run(values, "expression")._repr_html_()
    doubted = re.findall(r'<dd>(.*)</dd>\s*<dd class="warning">.*f0042.* alone gives an AUC of 1.00', page)
    assert len(doubted) == 4
    assert "x adds to the clinical data" in doubted[2]


def test_a_feature_whose_gaps_are_the_outcome_is_named():
    values = latent(effect=0)
    values[CASE, 42] = np.nan
    assert 'whether "f0042" is missing alone gives an AUC of 1.00' in warnings_of(run(values, "methylation"))


def test_a_total_and_a_count_of_detected_features_that_follow_the_outcome_are_named(rng):
    depth = np.where(CASE, 0.5, 1)[:, None]
    warnings = warnings_of(run(rng.poisson(depth * 2 ** (latent(effect=0) + levels(100, -2, 8))), "expression"))
    assert "total of x is tied to the outcome" in warnings
    assert "How many features of x were detected in a patient is tied" in warnings
    assert "total of x is tied" in warnings_of(run(latent(effect=0) + 20 + np.log2(depth), "protein"))


@pytest.mark.parametrize("seed", range(3))
def test_an_honest_signal_raises_no_warning(seed):
    assert warnings_of(run(latent(seed) + 20, "protein")) == ""


def test_a_cohort_or_an_assay_that_lost_most_says_so():
    values = latent()
    values[:, 30:] = 1
    warnings = warnings_of(run(values[:50], "protein"))
    assert "Only 50 of 120 patients" in warnings
    assert "Only 30 of the 100 features of x" in warnings


def test_an_assay_that_is_constant_among_a_task_s_patients_gets_no_verdict():
    clinical = clinical_table(np.arange(1200) % 2 == 0).assign(PART=np.arange(1200) // 1190)
    values = latent(n_patients=1200, n_features=12) * clinical[["PART"]].to_numpy()
    results = run(values, "protein", clinical, where={"PART": 0})
    assert results.verdicts["high"].iloc[0] < 0.02, "the interval alone would say no_useful_gain"
    assert set(results.verdicts["verdict"]) == {"inconclusive"}
    assert "No feature of x could be used" in warnings_of(results)


@pytest.mark.parametrize("n_features", [1, 100])
def test_the_paper_s_filter_never_empties_an_assay(n_features):
    values = latent(n_features=n_features, n_carrying=min(n_features, 10), effect=2)
    scaled = (values - values.min(axis=0)) / np.ptp(values, axis=0)
    results = run(
        scaled,
        "expression",
        protocol="polewko2021",
        sensitivity={"enabled": False},
        cv={"repeats": 1},
        methods={"forest": {"trees": 30}, "boruta": {"trees": 10, "max_runs": 11}},
    )
    assert auc(results) > 0.85
    assert verdict(results) == "helps"
    assert results.tables["notes"]["note"].str.contains("so it was not applied").any()


def test_a_wild_age_costs_the_model_nothing_and_an_impossible_one_is_refused():
    clinical = clinical_table()
    clinical["AGE"] += 12 * CASE
    clean = run(latent(), "other", clinical, models={"clinical": "all_bayes"})
    clinical.loc[1, "AGE"] = 6e9
    wild = run(latent(), "other", clinical, models={"clinical": "all_bayes"})
    assert auc(wild, "clinical") == pytest.approx(auc(clean, "clinical"), abs=0.02)
    assert "AGE has a value of 6e+09" in warnings_of(wild)
    clinical.loc[1, "AGE"] = 1e300
    with pytest.raises(InputError, match=r'column AGE: 1 patient has "1e\+300"'):
        run(latent(), "other", clinical)


@pytest.mark.parametrize("protocol", ["quick", "ray2014"])
def test_the_largest_value_that_an_assay_can_hold_gives_finite_scores(tmp_path, protocol):
    tables = make_tables()
    tables["rna"] = tables["rna"] / 100
    tables["rna"].iloc[::7, :3] = 3e38
    tables["rna"].iloc[1, 5:] = -3e38
    assert np.isfinite(list(Loaded(write_study(tmp_path, tables, protocol=protocol)).mean_aucs().values())).all()
