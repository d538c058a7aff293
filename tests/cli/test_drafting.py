"""`omicsworth init --from` drafts a study that runs once a task is chosen."""

import re

import pytest
import yaml
from references import ROOT, outside
from studies import make_tables

from omicsworth import read_task
from omicsworth.cli import main

CASES = ROOT / "tests" / "readers" / "cases"


def draft(folder, *files):
    assert main(["init", str(folder), "--from", *map(str, files)]) == 0
    return folder / "study.yaml"


def choose(study, *starts):
    """Remove the # before these lines."""
    text = study.read_text()
    for start in starts:
        text, n_found = re.subn(rf"# (?={re.escape(start)})", "", text)
        assert n_found == 1, text
    study.write_text(text)
    return yaml.safe_load(text)["cohorts"]["cohort"]


def test_awkward_names_and_values_come_back_as_they_were(tmp_path):
    tables = make_tables()
    clinical = tables["clinical"].rename(columns={"AGE": "age: years #1"}).rename_axis("Subject no")
    clinical["relapsed"] = clinical.pop("STATUS").map({"dead": "yes", "alive": "no"})
    clinical.to_csv(tmp_path / "our cohort.csv")
    tables["rna"].T.to_csv(tmp_path / "tpm.csv")
    tables["calls"].to_csv(tmp_path / "null.tsv", sep="\t")
    study = draft(tmp_path / "new", tmp_path / "tpm.csv", tmp_path / "null.tsv", tmp_path / "our cohort.csv")
    cohort = choose(study, "relapsed:", '"age: years #1",', "STAGE,")
    assert {name: options["kind"] for name, options in cohort["modalities"].items()} == {
        "tpm": "expression",
        "null": "copy_number",
    }
    data = read_task(study, "cohort", "relapsed")
    assert (data.outcome.sum(), list(data.clinical), data.assays["tpm"].shape) == (
        24,
        ["STAGE", "age: years #1"],
        (72, 24),
    )
    assert main(["init", str(study.parent), "--from", str(tmp_path / "tpm.csv")]) == 2


@pytest.mark.parametrize(
    ("name", "task", "kinds"),
    [
        ("firehose-clinical-transposed", "vital_status", ["expression"]),
        ("firehose-methylation", "status", ["methylation"]),
        ("gdc-repeated-rows", "demographic_vital_status", ["expression"]),
        ("geo-as-clinical", "status", ["expression"]),
        ("maxquant-column-blocks", "status", ["protein"]),
        ("mutation-blank-is-wild-type", "status", ["mutation"]),
        ("olink-long", "status", ["protein"]),
        ("one-file-per-sample", "status", ["expression"]),
        ("plink-raw", "status", ["genotype"]),
        ("sample-type-normal-controls", "status", ["expression"]),
        ("time-points-where", "status", ["expression"]),
    ],
)
def test_pipelines_files_are_recognised(tmp_path, name, task, kinds):
    study = draft(
        tmp_path, *(path for path in sorted((CASES / name).iterdir(), reverse=True) if path.suffix != ".yaml")
    )
    assert [options["kind"] for options in choose(study, f"{task}:")["modalities"].values()] == kinds
    assert read_task(study, "cohort", task).outcome.value_counts().tolist() == [20, 20]


def test_a_file_that_cannot_be_read_is_kept_as_a_comment_with_the_cause(tmp_path):
    study = draft(tmp_path, *(CASES / "barcode-measure-suffix" / name for name in ("m.txt", "clinical.tsv")))
    assert re.search(r"# Not read: .*2 measures.*\n *# m: ", study.read_text())
    assert choose(study, "status:")["modalities"] == {}


def test_a_cbioportal_study_gives_its_profiles(tmp_path):
    study = draft(tmp_path, outside("data/tcga_brca/brca_tcga_pan_can_atlas_2018"))
    assert choose(study, "os_status:")["modalities"]["rppa"]["kind"] == "protein"
    assert "`time: OS_MONTHS`" in study.read_text()
