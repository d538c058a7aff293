"""Each patient's sample is chosen once, after `where`, for all files."""

import numpy as np
import pandas as pd
import pytest
from studies import write_study

from omicsworth import InputError, read_task

PATIENTS = [f"P{number:02}" for number in range(24)]
DIED = {"column": "STATUS", "positive": "dead", "negative": "alive"}
VISITS = {"pre": 1, "post": 2}


def visits():
    """A row per sample. DOSE, like each assay's feature `taken`, tells which sample was taken."""
    rows = [
        {"PATIENT_ID": patient, "SAMPLE_ID": f"{patient}_{visit}", "VISIT": visit, "DOSE": code}
        | {"STATUS": ["dead", "alive"][number % 2]}
        for number, patient in enumerate(PATIENTS)
        for visit, code in VISITS.items()
    ]
    return pd.DataFrame(rows)


def assay(samples, rng, ids="SAMPLE_ID"):
    return pd.DataFrame({"taken": samples["DOSE"].to_numpy(), "noise": rng.normal(size=len(samples))}, samples[ids])


def read(tmp_path, clinical, assays, task=DIED, options=None):
    cohort = {
        "clinical": {"path": "clinical.tsv", "predictors": "DOSE"} | (options or {}),
        "batch": None,
        "tasks": {"died": task},
    }
    return read_task(
        write_study(tmp_path, {"clinical": clinical.set_index("PATIENT_ID")} | assays, cohort), "c", "died"
    )


@pytest.mark.parametrize("wanted", [None, "pre", "post"])
@pytest.mark.parametrize("seed", range(3))
def test_all_files_give_the_same_sample_whichever_each_assay_lacks(tmp_path, seed, wanted):
    rng = np.random.default_rng(seed)
    samples = visits().sample(frac=1, random_state=rng)
    measured = {name: samples.sample(frac=0.85, random_state=rng) for name in ("rna", "protein")}
    task = DIED | ({"where": {"VISIT": wanted}} if wanted else {})
    data = read(tmp_path, samples, {name: assay(rows, rng) for name, rows in measured.items()}, task)
    usable = pd.merge(*measured.values())
    usable = usable[usable["VISIT"] == wanted] if wanted else usable
    expected = usable.sort_values("SAMPLE_ID").groupby("PATIENT_ID")["DOSE"].first()
    for found in (data.clinical["DOSE"], data.assays["rna"]["taken"], data.assays["protein"]["taken"]):
        assert found.to_dict() == expected.to_dict()
    assert any('differ in "VISIT"' in warning for warning in data.warnings) == (wanted is None)


def test_an_assay_with_ids_of_its_own_follows_the_row_that_where_chose(tmp_path, rng):
    samples = visits().assign(TUBE=[f"T{number}" for number in rng.permutation(48)])
    assays = {"rna": assay(samples, rng), "protein": assay(samples, rng, "TUBE")}
    data = read(tmp_path, samples, assays, DIED | {"where": {"VISIT": "pre"}})
    assert (len(data.outcome), set(data.assays["protein"]["taken"])) == (24, {1})


def test_a_sample_table_with_a_row_per_assay_pairs_the_same_visit(tmp_path, rng):
    for_rna = visits().assign(SAMPLE_ID=lambda rows: "R" + rows["SAMPLE_ID"])
    for_protein = visits().assign(SAMPLE_ID=[f"Z{number:02}" for number in range(48)])
    data = read(
        tmp_path, pd.concat([for_rna, for_protein]), {"rna": assay(for_rna, rng), "protein": assay(for_protein, rng)}
    )
    assert len(data.outcome) == 24
    assert data.assays["rna"]["taken"].tolist() == data.assays["protein"]["taken"].tolist()


def test_visits_need_a_choice_only_if_a_used_column_differs(tmp_path, rng):
    rows = visits().drop(columns="SAMPLE_ID")
    rna = {"rna": assay(rows[::2], rng, "PATIENT_ID")}
    with pytest.raises(InputError, match=r'column DOSE: "P00" has rows that differ, "1", "2", as have 23 more'):
        read(tmp_path, rows, rna)
    assert set(read(tmp_path, rows, rna, DIED | {"where": {"VISIT": "post"}}).clinical["DOSE"]) == {2}
    rows.loc[rows["VISIT"] == "post", "DOSE"] = np.nan
    assert read(tmp_path, rows, rna).clinical["DOSE"].tolist() == [1] * 24


def test_samples_are_the_unit_on_request_and_stay_with_their_patient(tmp_path, rng):
    samples = visits()
    rna = {"rna": assay(samples, rng)}
    task = {"column": "VISIT", "positive": "post", "negative": "pre"}
    with pytest.raises(InputError, match=r"24 in the clinical table; 24 analysed.*set `unit: sample`"):
        read(tmp_path, samples, rna, task)
    for addition in ({"unit": "sample"}, {"group": "PATIENT_ID"}):
        data = read(tmp_path, samples, rna, task | addition)
        assert data.outcome.to_dict() == dict(zip(samples["SAMPLE_ID"], samples["DOSE"] - 1, strict=True))
        assert data.assays["rna"]["taken"].tolist() == (data.outcome + 1).tolist()
        assert (data.groups.nunique(), data.groups.groupby(data.groups.index.str[:3]).nunique().max()) == (24, 1)


def test_barcodes_alone_can_set_tumour_against_normal(tmp_path, rng):
    patients = [f"TCGA-AA-00{number:02}" for number in range(24)]
    barcodes = pd.DataFrame(
        [(f"{patient}-{code:02}A", code) for patient in patients for code in (1, 11)], columns=["SAMPLE_ID", "DOSE"]
    )
    clinical = pd.DataFrame({"PATIENT_ID": patients, "DOSE": range(24)})
    task = {"column": "SAMPLE_TYPE", "positive": "primary", "negative": "normal", "unit": "sample"}
    data = read(tmp_path, clinical, {"rna": assay(barcodes, rng)}, task, {"sample_types": ["primary", "normal"]})
    assert data.outcome.tolist() == [1, 0] * 24
    assert data.assays["rna"]["taken"].tolist() == [1, 11] * 24


@pytest.mark.parametrize("with_sample_ids", [False, True])
def test_an_id_from_another_visit_is_not_used(tmp_path, rng, with_sample_ids):
    rows = visits().assign(TUBE=[f"T{number}" for number in range(48)])
    rows.loc[:5:2, "TUBE"] = None
    rows.loc[rows["VISIT"] == "post", "SAMPLE_ID"] = None
    assays = {"protein": assay(rows.dropna(subset="TUBE"), rng, "TUBE")}
    clinical = rows if with_sample_ids else rows.drop(columns="SAMPLE_ID")
    data = read(tmp_path, clinical, assays, DIED | {"where": {"VISIT": "pre"}})
    assert data.assays["protein"]["taken"].to_dict() == dict.fromkeys(PATIENTS[3:], 1)


def test_the_outcome_may_be_on_a_row_without_a_sample(tmp_path, rng):
    rows = visits()
    rna = {"rna": assay(rows[::2], rng)}
    rows.loc[rows["VISIT"] == "post", ["SAMPLE_ID", "DOSE"]] = None
    rows.loc[rows["VISIT"] == "pre", "STATUS"] = None
    assert len(read(tmp_path, rows, rna).outcome) == 24
    with pytest.raises(InputError, match=r"24 left out \(no rna data from the chosen sample\)"):
        read(tmp_path, rows, rna, DIED | {"where": {"VISIT": "post"}})
