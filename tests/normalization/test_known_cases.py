"""Inputs that once gave wrong verdicts under the default settings."""

import numpy as np
import pandas as pd
import pytest
import yaml
from references import ROOT, outside
from studies import Loaded
from synthetic import CASE, N, auc, clinical_table, frame, run, verdict

from omicsworth.normalization.omics import NOT_MEASURED
from omicsworth.normalization.omics_fit import fit_omics
from omicsworth.study.settings import Recipe


def case(name):
    return Loaded(outside(f"cases/{name}/study.yaml"), task="t")


def test_cases_sequenced_twice_as_deep_are_not_told_apart():
    loaded = case("counts-sequencing-depth")
    assert loaded.mean_aucs()["best:rna"] == pytest.approx(0.5, abs=0.15)
    assert "total of rna is tied to the outcome (AUC 1.00" in " ".join(loaded.task.warnings)


def test_an_assay_of_one_gene_keeps_it():
    assert case("one-feature").mean_aucs()["best:rna"] == pytest.approx(0.94, abs=0.04)


def test_raw_metabolite_intensities_are_logged():
    loaded = case("metabolite-intensities")
    preprocessing = loaded.run().preprocessing["x"]
    assert (len(loaded.task.patients), preprocessing.fates["kept"], preprocessing.log) == (40, 20, True)


def test_a_gene_that_all_cases_lack_is_named():
    loaded = case("gaps-and-batches")
    assert (len(loaded.task.patients), loaded.task.n_features["rna"]) == (40, 100)
    assert '"GENE6" is missing' in " ".join(loaded.task.warnings)


@pytest.mark.parametrize("halve", [lambda reads, rng: rng.binomial(reads, 0.5), lambda reads, rng: reads // 2])
def test_real_counts_at_half_depth_do_not_predict_a_coin_toss(rng, halve):
    table = pd.read_csv(outside("data/tcga_blca/mirna_rpm.tsv.gz"), sep="\t", index_col=0).select_dtypes("number")
    rpm = table.to_numpy()[rng.permutation(len(table))[:N]]
    reads = np.rint(rpm / np.where(rpm > 0, rpm, np.inf).min(axis=1, keepdims=True)).astype(int)
    results = run(np.where(CASE[:, None], halve(reads, rng), reads), "mirna")
    assert auc(results) < 0.65
    assert verdict(results) != "helps"


def test_metabric_s_expression_scaled_from_0_to_1_predicts_er_status():
    table = pd.read_csv(outside("data/metabric/expression_zscores.tsv.gz"), sep="\t", index_col=0).T.iloc[-400:]
    samples = pd.read_csv(outside("data/metabric/brca_metabric/data_clinical_sample.txt"), sep="\t", comment="#")
    is_positive = samples.set_index("SAMPLE_ID").loc[table.index, "ER_STATUS"].to_numpy() == "Positive"
    scaled = (table - table.min()) / (table.max() - table.min())
    assert auc(run(scaled.to_numpy(), "expression", clinical_table(is_positive))) > 0.95


def test_the_shipped_polewko_study_keeps_about_the_paper_s_1394_patients(tmp_path):
    study = yaml.safe_load((ROOT / "config/studies/polewko2021.yaml").read_text())
    cohort = study["cohorts"]["metabric"]
    del cohort["clinical"]["cbioportal"]
    cohort["clinical"]["path"] = str(outside("data/metabric/brca_metabric"))
    # The case lists say who has the two assays, whose matrices are too large to keep.
    lists = [
        outside(f"data/metabric/brca_metabric/case_lists/cases_{name}.txt").read_text() for name in ("mRNA", "cna")
    ]
    measured = set.intersection(*(set(text.partition("case_list_ids:")[2].split()) for text in lists))
    pd.DataFrame({"gene": np.arange(len(measured)) / 7}, sorted(measured)).rename_axis("PATIENT_ID").to_csv(
        tmp_path / "rna.csv"
    )
    cohort["modalities"] = {"rna": {"path": "rna.csv", "kind": "expression", "patients_in": "rows"}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({"cohorts": {"c": cohort}}))
    assert len(Loaded(tmp_path / "study.yaml").task.patients) == 1396


@pytest.fixture(scope="module")
def gut():
    rng = np.random.default_rng(0)
    is_present = rng.random((N, 150)) < rng.beta(0.5, 2, 150)
    is_present[:, :15] = True
    amounts = is_present * rng.lognormal(0, 2, (N, 150))
    amounts[CASE, :5] *= 20
    shares = 100 * amounts / amounts.sum(axis=1, keepdims=True)
    return shares, run(shares, "microbiome", final={"modalities": "x"}).model


def test_training_patients_of_a_microbiome_table_are_on_its_scale(gut):
    shares, model = gut
    assert set(model.predict({"x": frame(shares)})["notes"]) == {""}


def test_an_unlisted_taxon_is_zero_and_a_composition_has_no_unit(gut):
    shares, model = gut
    full = frame(shares).iloc[[3]]
    listed = full.loc[:, full.iloc[0] > 0]
    assert listed.shape[1] < 75
    with pytest.warns(UserWarning, match="count as 0"):
        score = model.predict({"x": listed / 100})["score"].item()
    assert score == pytest.approx(model.predict({"x": full})["score"].item(), abs=1e-5)


def test_logs_given_to_a_model_of_counts_are_noticed_although_libraries_are_scaled(rng):
    reads = rng.poisson(2 ** (rng.normal(size=(N, 80)) + rng.uniform(7, 12, 80)))
    model = run(reads, "expression", final={"modalities": "x"}).model
    assert model.predict({"x": frame(np.log2(reads + 1))})["notes"].str.contains("another scale").all()


def test_minus_infinity_lies_below_every_value_and_an_absent_feature_is_no_gap(rng):
    values = np.asfortranarray(rng.normal(20, 1, (42, 2)), np.float32)
    values[:10, 1] = np.nan
    values[40:] = [[-np.inf, np.nan], [np.nan, NOT_MEASURED]]
    matrix = fit_omics(values, np.arange(40), [""] * 40, Recipe(kind="protein")).apply(values, np.arange(42), [""] * 42)
    first, _, marks = matrix.take(matrix.columns).T
    assert first[40] < first[:40].min()
    assert first[41] == pytest.approx(first[:40].mean(), abs=1e-6)
    assert marks[[0, 20, 40, 41]].tolist() == [0.5, 0, 0.5, 0.5 * 10 / 40]


@pytest.mark.parametrize("seed", range(5))
def test_a_transform_cut_down_to_some_columns_gives_those_columns(seed):
    rng = np.random.default_rng(seed)
    values = np.asfortranarray(rng.lognormal(10, 1, (60, 150)) * rng.lognormal(0, 0.5, (60, 1)), np.float32)
    values[rng.random(values.shape) < np.linspace(0.5, -1, 150)] = rng.choice([0, np.nan])
    rows, batches = np.arange(60), ["a", "b"] * 30
    transform = fit_omics(values, rows[:40], batches[:40], Recipe(kind="metabolite", clip=0.01))
    whole = transform.apply(values, rows, batches)
    columns = np.sort(rng.choice(whole.n_columns, 40, replace=False))
    assert whole.variable[columns].max() >= 150, "a mark is among them"
    part = transform.only(columns).apply(values[:, transform.features_for(columns)], rows, batches)
    np.testing.assert_array_equal(part.take(part.columns), whole.take(columns))


def test_a_feature_that_one_batch_did_not_measure_does_not_give_the_batch_away(rng):
    site = CASE ^ (rng.random(N) < 0.1)
    values = rng.normal(size=(N, 40))
    values[site, :10] = np.nan
    clinical = clinical_table().assign(SITE=np.where(site, "a", "b"))
    assert run(values, "protein", clinical, batch="SITE").tables["preprocessing"]["gaps_marked"].item() == 0
    assert run(values, "protein", clinical).tables["preprocessing"]["gaps_marked"].item() == 1
