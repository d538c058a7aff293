"""What carries no information changes no answer, for every kind and scale, under the default protocol."""

from functools import cache
from typing import get_args

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from synthetic import CASE, N, auc, clinical_table, frame, latent, levels, run, verdict, warnings_of

from omicsworth.study.sources import Kind

NOISE = 0.06
"""About two standard errors of an AUC near 0.95 with 60 patients in each class."""


def counts(values, depth=1.0):
    """From genes with a read or none to ones with thousands. Those that carry the signal are well covered."""
    usual = levels(values.shape[1], -2, 11)
    usual[:10] = 8
    libraries = depth * np.random.default_rng(3).lognormal(0, 0.3, (len(values), 1))
    return np.random.default_rng(4).poisson(libraries * 2 ** (values + usual)).astype(float)


def per_million(values):
    return 1e6 * values / values.sum(axis=1, keepdims=True)


SCALES = {
    "counts": counts,
    "per million": lambda values, depth=1.0: per_million(counts(values, depth)),
    "shares": lambda values, depth=1.0: per_million(counts(values, depth)) / 1e6,
    "logs per million": lambda values, depth=1.0: np.log2(per_million(counts(values, depth)) + 1).round(4),
    "logged counts": lambda values, depth=1.0: np.log2(counts(values, depth) + 1).round(4),
    "intensities": lambda values, depth=1.0: depth * 2 ** (values + levels(values.shape[1], 14, 26)),
    "logs": lambda values: values + levels(values.shape[1], 14, 26),
    "z-scores": lambda values: values,
    "betas": lambda values: 1 / (1 + np.exp(-values)),
    "calls": lambda values: np.clip(np.rint(values), -2, 2),
    "dosages": lambda values: np.clip(np.rint(values + 1), 0, 2),
    "present or not": lambda values: (values > 0.3).astype(float),
}
WITH_DEPTH = [
    ("expression", "counts"),
    ("expression", "logged counts"),
    ("mirna", "per million"),
    ("mirna", "logs per million"),
    ("microbiome", "counts"),
    ("microbiome", "shares"),
    ("protein", "intensities"),
    ("metabolite", "intensities"),
]
ASSAYS = [
    *WITH_DEPTH,
    ("expression", "logs"),
    ("expression", "z-scores"),
    ("protein", "logs"),
    ("methylation", "betas"),
    ("copy_number", "calls"),
    ("copy_number", "z-scores"),
    ("genotype", "dosages"),
    ("mutation", "present or not"),
    ("imaging", "z-scores"),
    ("other", "intensities"),
]


def spread(values):
    return np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0), 1)


CHANGES = {
    "another unit": lambda values: values * 1e-4,
    "a unit per feature": lambda values: values * 10 ** levels(values.shape[1], -3, 3),
    "an offset per feature": lambda values: values + spread(values) * levels(values.shape[1], -5, 5),
    "0 to 1 per feature": lambda values: (values - values.min(axis=0)) / spread(values),
}


@cache
def original(kind, scale):
    return run(SCALES[scale](latent()), kind)


def assert_same_answer(results, expected):
    assert verdict(results) == verdict(expected) == "helps"
    assert auc(results) == pytest.approx(auc(expected), abs=NOISE)


def test_every_kind_is_covered():
    assert {kind for kind, _ in ASSAYS} == set(get_args(Kind))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("kind", "scale"), ASSAYS)
def test_units_offsets_and_scaling_change_nothing(kind, scale, change):
    assert_same_answer(run(CHANGES[change](SCALES[scale](latent())), kind), original(kind, scale))


@pytest.mark.parametrize(("kind", "scale"), ASSAYS)
def test_the_size_of_the_panel_costs_no_feature_that_carries_signal(kind, scale):
    values = SCALES[scale](latent())
    assert_same_answer(run(values[:, :12], kind), original(kind, scale))
    alone = roc_auc_score(CASE, values[:, 0])
    assert auc(run(values[:, :1], kind)) == pytest.approx(alone, abs=NOISE)


@pytest.mark.parametrize(("kind", "scale"), WITH_DEPTH)
def test_depth_neither_makes_a_signal_nor_hides_one(kind, scale):
    depth = np.where(CASE, 0.3, 1)[:, None]
    noise = run(SCALES[scale](latent(n_features=300, effect=0), depth), kind)
    assert verdict(noise) != "helps"
    assert auc(noise) < 0.65
    assert_same_answer(run(SCALES[scale](latent(), depth), kind), original(kind, scale))


@pytest.mark.parametrize(("kind", "scale"), WITH_DEPTH)
def test_a_new_patient_s_risk_depends_neither_on_depth_nor_on_the_other_new_patients(kind, scale):
    model, values = original(kind, scale).model, latent(seed=9)
    full, half = (
        model.predict({"clinical": clinical_table(), "x": frame(SCALES[scale](values, depth))}) for depth in (1, 0.5)
    )
    assert np.mean(full["predicted"] == half["predicted"]) > 0.92
    # The two sets of reads are drawn apart, which gives this difference a standard error of 0.01.
    assert half["probability"].mean() == pytest.approx(full["probability"].mean(), abs=0.03)
    assert not half["notes"].str.contains("scale").any()
    alone = model.predict({"clinical": clinical_table().iloc[[7]], "x": frame(SCALES[scale](values)).iloc[[7]]})
    assert alone["score"].item() == pytest.approx(full.set_index(full["patient"].astype(int)).loc[7, "score"], abs=1e-9)


def test_a_small_panel_whose_counts_all_rise_keeps_its_signal(rng):
    values = rng.poisson(200 * 2 ** (rng.normal(size=(N, 12)) + CASE[:, None]))
    assert auc(run(values, "expression")) > 0.95


def test_genes_that_only_cases_express_are_kept():
    values = counts(latent(n_features=300, effect=0))
    values[:, :10] = 2000 * CASE[:, None]
    assert auc(run(values, "expression")) == 1


CODINGS = [("intensities", np.nan), ("intensities", 0), ("logs", np.nan), ("logs", -np.inf), ("logs", 0)]


def coded_aucs(values, is_gap, kind):
    return [auc(run(np.where(is_gap, code, SCALES[scale](values)), kind)) for scale, code in CODINGS]


@pytest.mark.parametrize("kind", ["protein", "metabolite", "expression", "other"])
@pytest.mark.parametrize("n_features", [15, 100])
def test_features_that_go_undetected_in_cases_predict_well_however_that_is_written(rng, kind, n_features):
    is_gap = np.zeros((N, n_features), bool)
    is_gap[:, :10] = rng.random((N, 10)) < np.where(CASE, 0.7, 0.1)[:, None]
    assert min(coded_aucs(latent(n_features=n_features, effect=0), is_gap, kind)) > 0.95


def test_a_limit_of_detection_costs_little_however_it_is_written():
    values = latent()
    assert min(coded_aucs(values, values < -0.5, "protein")) > auc(original("protein", "logs")) - NOISE


@pytest.mark.parametrize(("kind", "scale"), ASSAYS)
def test_random_gaps_do_no_harm(rng, kind, scale):
    values = SCALES[scale](latent())
    assert_same_answer(run(np.where(rng.random(values.shape) < 0.1, np.nan, values), kind), original(kind, scale))


@pytest.mark.parametrize(("kind", "scale"), ASSAYS)
def test_patients_entered_twice_are_kept_together_and_earn_no_verdict(kind, scale):
    twice = np.tile(np.arange(N // 2), 2)
    technical_noise = 0.1 * latent(seed=5, effect=0)
    results = run(
        SCALES[scale](latent(effect=0)[twice] + technical_noise), kind, clinical_table().iloc[twice].set_axis(range(N))
    )
    sets = results.tables["replicates"].astype({"patient": int}).groupby("set")["patient"].agg(np.ptp)
    assert sets.tolist() == [N // 2] * (N // 2)
    assert verdict(results) != "helps"
    assert auc(results) < 0.7
    assert "120 ids, in 60 sets" in warnings_of(results)
    assert "replicates" not in original(kind, scale).tables
