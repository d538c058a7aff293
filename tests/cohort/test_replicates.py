"""Replicates are found whatever differs between their runs, and different patients are left apart."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from studies import Loaded, make_tables, write_study
from synthetic import N, auc, clinical_table, run, verdict

from omicsworth import InputError
from omicsworth.cohort.double_entries import double_entries, repeated_records
from omicsworth.cohort.replicates import replicate_pairs
from omicsworth.cohort.run_effects import comparable_views

N_FEATURES = 300
TWICE = np.tile(np.arange(N // 2), 2)
TRUE_PAIRS = {(row, row + N // 2) for row in range(N // 2)}


def with_gaps(rng, logs):
    return np.where(rng.random(logs.shape) < np.linspace(0, 0.5, N_FEATURES), np.nan, logs)


def with_gaps_coded_zero(rng, logs):
    return np.where(rng.random(logs.shape) < 0.25, 0, logs)


def in_two_batches(rng, logs):
    return logs + (np.arange(N) >= N // 2)[:, None] * rng.normal(size=N_FEATURES)


def with_loading_shifts(rng, logs):
    return logs + rng.normal(size=(N, 1))


def with_everything(rng, logs):
    return with_gaps_coded_zero(rng, in_two_batches(rng, with_loading_shifts(rng, logs)))


RUN_EFFECTS = [with_gaps, with_gaps_coded_zero, in_two_batches, with_loading_shifts, with_everything]


def as_set(pairs):
    return {tuple(sorted(pair)) for pair in pairs.tolist()}


def measured_twice(rng):
    return rng.normal(22, 1, (N // 2, N_FEATURES))[TWICE] + 0.1 * rng.normal(size=(N, N_FEATURES))


def pairs_in_any_view(values):
    return as_set(np.concatenate([replicate_pairs(view) for view in comparable_views(values, values == 0)]))


def clinical_records(rng, n_patients):
    ages = rng.normal(60, 9, n_patients).round(1)
    body_mass_indices = rng.normal(26, 4, n_patients).round(1)
    return np.column_stack([ages, body_mass_indices, rng.integers(0, 2, n_patients)])


@pytest.mark.parametrize("run_effect", RUN_EFFECTS)
def test_replicates_are_found_whatever_differs_between_their_runs(rng, run_effect):
    assert pairs_in_any_view(run_effect(rng, measured_twice(rng))) == TRUE_PAIRS


@pytest.mark.parametrize("run_effect", RUN_EFFECTS)
def test_what_differs_between_runs_makes_no_replicates_of_different_patients(rng, run_effect):
    assert pairs_in_any_view(run_effect(rng, rng.normal(22, 1, (N, N_FEATURES)))) == set()


def test_patients_with_few_values_in_common_are_no_replicates(rng):
    values = rng.normal(size=(300, 20))
    values[rng.random(values.shape) < np.linspace(0, 0.97, 300)[:, None]] = np.nan
    assert pairs_in_any_view(values) == set()


@pytest.mark.parametrize("run_effect", [with_gaps, with_everything])
def test_noise_that_was_measured_twice_earns_no_verdict(rng, run_effect):
    results = run(run_effect(rng, measured_twice(rng)), "protein", clinical_table().iloc[TWICE].set_axis(range(N)))
    assert results.tables["replicates"]["set"].value_counts().tolist() == [2] * (N // 2)
    assert verdict(results) != "helps"
    assert auc(results) < 0.7


@pytest.mark.parametrize(("n_copies", "noise"), [(9, 0), (10, 0.1), (25, 0.1)])
def test_many_copies_of_each_patient_are_found(rng, n_copies, noise):
    patient = np.repeat(np.arange(20), n_copies)
    values = rng.normal(size=(20, 200))[patient] + noise * rng.normal(size=(len(patient), 200))
    pairs = replicate_pairs(values)
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(patient), len(patient)))
    assert connected_components(links, directed=False)[1].tolist() == patient.tolist()


def test_many_copies_of_a_few_mutations_are_told_by_their_clinical_rows(rng):
    patient = np.repeat(np.arange(20), 10)
    found = double_entries(np.eye(20)[patient], clinical_records(rng, 20)[patient])
    assert as_set(found) == as_set(np.argwhere(np.triu(patient[:, None] == patient, 1)))


def test_clinical_rows_that_were_entered_twice_are_found(rng):
    assert as_set(repeated_records(clinical_records(rng, N // 2)[TWICE])) == TRUE_PAIRS


def test_clinical_rows_that_agree_by_chance_or_by_related_variables_are_left_apart(rng):
    ages = rng.normal(60, 9, 2000).round()
    sexes = rng.integers(0, 2, 2000)
    heights = rng.normal(170, 9, 2000).round()
    weights = rng.normal(75, 12, 2000).round()
    body_mass_indices = (weights / (heights / 100) ** 2).round(1)
    for variables in (
        clinical_records(rng, 2000).T,
        [ages],
        [ages, sexes],
        [ages, 12 * ages, ages // 10],
        [heights, weights, body_mass_indices, sexes],
    ):
        assert len(repeated_records(np.column_stack(variables).astype(float))) == 0


def test_patients_with_the_same_clinical_row_share_a_group(rng, tmp_path):
    tables = make_tables()
    twice = np.tile(np.arange(36), 2)
    records = pd.DataFrame(clinical_records(rng, 36)[twice], tables["clinical"].index, ["YEARS", "BMI", "MALE"])
    tables["clinical"] = tables["clinical"].join(records)
    clinical = {"path": "clinical.tsv", "predictors": list(records)}
    groups = Loaded(write_study(tmp_path, tables, {"clinical": clinical})).task.groups
    assert groups[:36].tolist() == groups[36:].tolist()
    assert len(set(groups)) == 36


def test_the_refusal_of_too_few_patients_says_where_others_were_lost(tmp_path):
    tables = make_tables()
    tables["clinical"]["STATUS"] = ["dead"] * 3 + ["alive"] * 69
    tables["rna"].iloc[1] = tables["rna"].iloc[0]
    tables["rna"].iloc[70:] = np.nan
    with pytest.raises(InputError, match=r"72 in the clinical table; 2 left out \(no rna data\); 70 analysed"):
        Loaded(write_study(tmp_path, tables))
