"""Each folder of `cases/` imitates a pipeline's output or a public bug report, with made-up values."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import edit_study, snakemake, table

from omicsworth import InputError, read_task
from omicsworth.cli import main
from omicsworth.model.predicting import SavedModel
from omicsworth.pipeline import fit_final, prepare_task, read_tables
from omicsworth.workflow.plan import Plan

# anndata warns of what it uses in pandas.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
CASES = Path(__file__).with_name("cases")


def read(name, task="t"):
    return read_task(CASES / name / "study.yaml", "c", task)


def changed(name, tmp_path, change):
    """A copy of the case's study file, after `change` has been applied to its cohorts."""
    study = shutil.copytree(CASES / name, tmp_path / name) / "study.yaml"
    edit_study(study, lambda options: change(options["cohorts"]))
    return study


def text_table(name, file, **options):
    return pd.read_csv(CASES / name / file, **{"sep": "\t", "index_col": 0} | options)


def check(study, capsys, expect=0):
    assert main(["check", str(study)]) == expect
    return "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("name", "n_features", "n_missing", "note"),
    [
        ("featurecounts-bam-paths", 20, 0, "5 annotations"),
        ("firehose-clinical-transposed", 20, 0, ""),
        ("firehose-methylation", 20, 0, "{id} Beta_value"),
        ("gct13-sample-metadata", 20, 0, "4 sample metadata"),
        ("gdc-repeated-rows", 20, 0, '"Stage I", "Stage II", "Stage IIIA"; 4 missing'),
        ("geo-as-clinical", 20, 0, "age: numeric"),
        ("geo-matched-by-title", 20, 0, ""),
        ("geo-pdata-shifted", 20, 0, '"substage: A", "substage: B", "substage: C"; 8 missing'),
        ("h5ad-matrix", 20, 0, ""),
        ("htseq-summary-rows", 20, 0, "5 summary rows"),
        ("maxquant-column-blocks", 20, 120, "LFQ intensity {id}"),
        ("maxquant-zeros-and-decoys", 20, 120, "3 decoys or contaminants"),
        ("metaphlan-profile-suffix", 16, 0, "profiled_{id}"),
        ("methylation-avg-beta-suffix", 20, 0, "{id}.AVG_Beta"),
        ("mutation-blank-is-wild-type", 20, 0, ""),
        ("olink-long", 10, 0, '1 samples set aside as not in the clinical table: "CONTROL_1"'),
        ("one-file-per-sample", 10, 0, "TPM"),
        ("plink-raw", 20, 2, "5 annotations"),
        ("plink-raw-numeric-iid", 20, None, ""),
        ("rds-matrix", 20, 0, ""),
        ("sas-clinical", 20, 0, ""),
        ("somascan-adat", 20, 0, ""),
        ("somascan-csv-plate-columns", 20, 0, "11 annotations"),
        ("spss-clinical", 20, 0, ""),
        ("time-points-where", 20, 0, ""),
        ("tumour-versus-normal", 20, 0, "samples, from 20 patients"),
        ("vcf-as-mutation", 20, 0, ""),
        ("vcf-genotype", 20, 0, ""),
    ],
)
def test_a_study_as_it_stands_gives_forty_patients_and_its_features(name, n_features, n_missing, note, capsys):
    data = read(name)
    [assay] = data.assays.values()
    assert (assay.shape, data.outcome.sum()) == ((40, n_features), 20)
    assert n_missing in (None, assay.isna().sum().sum())
    assert note in check(CASES / name / "study.yaml", capsys)


@pytest.mark.parametrize(
    ("name", "file", "options", "columns"),
    [
        ("featurecounts-bam-paths", "counts.txt", {"skiprows": 1}, "bam"),
        ("firehose-methylation", "m.txt", {"skiprows": 1}, "Beta_value"),
        ("gct13-sample-metadata", "m.gct", {"skiprows": [0, 1, 3, 4, 5, 6]}, r"^P\d"),
        ("geo-matched-by-title", "series_matrix.txt", {"comment": "!"}, "GSM"),
        ("maxquant-column-blocks", "proteinGroups.txt", {"na_values": ["0"], "nrows": 20}, "^LFQ"),
        ("methylation-avg-beta-suffix", "m.txt", {}, "AVG_Beta"),
        ("time-points-where", "rna.tsv", {}, "_pre"),
        ("tumour-versus-normal", "rna.tsv", {}, "TCGA"),
    ],
)
def test_the_values_are_those_of_the_right_columns(name, file, options, columns):
    expected = text_table(name, file, **options).filter(regex=columns).sort_index().T
    [assay] = read(name).assays.values()
    assert list(assay.columns) == list(expected.columns)
    np.testing.assert_allclose(assay, expected, rtol=1e-6)


def test_long_tables_and_samples_files_give_the_named_measure():
    npx = text_table("olink-long", "npx.csv", sep=";").pivot(columns="Assay", values="NPX").drop("CONTROL_1")
    np.testing.assert_allclose(read("olink-long").assays["x"], npx, rtol=1e-6)
    tpm = text_table("one-file-per-sample", "counts/P07.genes.results")["TPM"].sort_index()
    np.testing.assert_allclose(read("one-file-per-sample").assays["x"].loc["P07"], tpm, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "first", "total", "highest"),
    [
        ("mutation-blank-is-wild-type", "GENE1", 139, 1),
        ("vcf-as-mutation", "rs900000", 288, 1),
        ("vcf-genotype", "rs900000", 338, 2),
    ],
)
def test_calls_have_their_known_sums(name, first, total, highest):
    calls = read(name).assays["x"]
    assert (calls.columns[0], calls.sum().sum(), calls.max().max()) == (first, total, highest)


def test_somascan_s_features_are_its_aptamers():
    assert read("somascan-adat").assays["x"].loc["P01", "90000-1"] == 451.5
    assert read("somascan-csv-plate-columns").assays["x"].columns.str.startswith("seq.").all()


def test_shifted_characteristics_are_put_back():
    clinical = read("geo-pdata-shifted").clinical
    assert (clinical.nunique().tolist(), clinical.isna().sum().tolist()) == ([3, 3], [8, 0])
    assert clinical["characteristics_ch1.2"].iloc[0] == "grade: 1"


def test_a_phenotype_that_is_asked_for_is_warned_about(tmp_path):
    study = changed(
        "plink-raw", tmp_path, lambda cohorts: cohorts["c"]["modalities"]["x"].update(columns=["PHENOTYPE", "rs*"])
    )
    assert '"PHENOTYPE" alone gives an AUC of 1.00' in " ".join(read_task(study, "c", "t").warnings)


def test_two_measures_on_barcodes_are_listed(tmp_path):
    name = "barcode-measure-suffix"
    with pytest.raises(InputError, match=r'2 measures or endings: "\{id\}_tpm", "\{id\}_length"'):
        read(name)
    study = changed(name, tmp_path, lambda cohorts: cohorts["c"]["modalities"]["x"].update(samples="{id}_tpm"))
    expected = text_table(name, "m.txt").filter(like="_tpm").sort_index().T
    np.testing.assert_allclose(read_task(study, "c", "t").assays["x"], expected)


def test_time_comes_from_the_first_of_two_columns(tmp_path):
    times = ["demographic.days_to_death", "diagnoses.days_to_last_follow_up"]
    study = changed("gdc-two-time-columns", tmp_path, lambda cohorts: cohorts["c"]["tasks"]["t"].update(time=times))
    assert read_task(study, "c", "t").outcome.value_counts().to_dict() == {1: 18, 0: 22}


def test_each_assay_has_its_own_id_column():
    data = read("ids-per-assay-columns")
    clinical = text_table("ids-per-assay-columns", "clinical.tsv").loc[data.outcome.index]
    assert len(clinical) == 30
    for name in ("rna", "prot"):
        expected = text_table("ids-per-assay-columns", f"{name}.tsv")[clinical[f"{name.upper()}_ID"]].sort_index().T
        np.testing.assert_allclose(data.assays[name], expected, rtol=1e-6)


def test_codes_stop_the_study_until_they_are_declared(tmp_path, capsys):
    said = check(CASES / "missing-codes-999" / "study.yaml", capsys, expect=2)
    assert "`missing: {BMI: [999]}`" in said and "`missing: {GRADE: [-9]}`" in said
    codes = {"BMI": 999, "GRADE": -9}
    study = changed("missing-codes-999", tmp_path, lambda cohorts: cohorts["c"]["clinical"].update(missing=codes))
    clinical = read_task(study, "c", "t").clinical
    assert clinical.isna().sum().to_dict() == {"AGE": 0, "BMI": 4, "GRADE": 3}
    assert (len(clinical), clinical["GRADE"].min(), clinical["GRADE"].max()) == (40, 1, 3)


def test_controls_without_a_primary_sample_are_shown_in_the_error(tmp_path):
    name = "sample-type-normal-controls"
    with pytest.raises(InputError, match=r"20 left out \(no primary sample\).*normal samples.*`sample_types`"):
        read(name)
    study = changed(name, tmp_path, lambda cohorts: cohorts["c"]["clinical"].update(sample_types=["primary", "normal"]))
    assert len(read_task(study, "c", "t").outcome) == 40


def test_a_patient_s_tumour_and_normal_are_one_group():
    groups = read("tumour-versus-normal").groups
    assert (groups.nunique(), groups.groupby(groups.index.str[:12]).nunique().max()) == (20, 1)


@pytest.mark.filterwarnings("ignore:.*position only")
@pytest.mark.parametrize(
    ("name", "assay", "files"),
    [
        ("predict-duplicate-genes-reordered", "rna", ["reordered.tsv"]),
        ("predict-ensembl-versions", "ens", ["ens_new.tsv", "ens_bare.tsv"]),
        ("predict-forgets-id-column", "named", ["named.tsv"]),
    ],
)
def test_new_files_score_as_the_training_file_does(name, assay, files, tmp_path):
    plan = Plan.of_file(CASES / name / "study.yaml")
    task = plan.tasks["c", assay]
    final = fit_final(task, prepare_task(task, read_tables(plan, task)))
    SavedModel(final.model(task.save_model.key, dict.fromkeys(["auc", "auc_low", "auc_high"], 0.5))).save(
        tmp_path / "m"
    )

    def scores(file):
        inputs = [f"--input=clinical={CASES / name}/clinical.tsv", f"--input={assay}={CASES / name / file}"]
        assert main(["predict", str(tmp_path / "m"), *inputs, "--output", str(tmp_path / "scores.tsv")]) == 0
        return pd.read_csv(tmp_path / "scores.tsv", sep="\t")["score"]

    expected = scores(f"{assay}.tsv")
    assert expected.notna().sum() == 40 and expected.nunique() > 10
    for file in files:
        pd.testing.assert_series_equal(scores(file), expected)


def test_a_study_trains_on_the_features_that_its_validation_cohort_shares(tmp_path, capsys):
    name = "validation-lacks-markers"
    said = check(CASES / name / "study.yaml", capsys)
    assert '8 of 20 features of c / rna are absent from cohort "v"' in said
    assert "To train on the shared 12, set `shared_features: true`" in said
    study = changed(name, tmp_path, lambda cohorts: cohorts["v"].update(shared_features=True))
    assert "absent from" not in check(study, capsys)
    assert set(read_task(study, "c", "t").assays["rna"]) == set(text_table(name, "rna2.tsv").index)
    edit_study(study, lambda options: options.update(cv={"folds": 2}))
    snakemake(study.parent)
    validated = table(study.parent, "external_validation")
    assert "clinical+rna" in set(validated["modalities"]) and set(validated["n"]) == {40}
    assert (study.parent / "results" / "report.html").exists()
