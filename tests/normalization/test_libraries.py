"""Depth and loading leave no trace that a model could use, and evening them out keeps what is biology."""

import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import minmax_scale
from synthetic import CASE, N, clinical_table, frame, run

from omicsworth.normalization.dropping import drop_reads
from omicsworth.normalization.omics_fit import fit_omics
from omicsworth.study.settings import Recipe

EVERYONE = np.arange(N)
HALVED = np.where(CASE, 0.5, 1)


def normalized(values, kind, train=EVERYONE):
    stored = values.astype(np.float32)
    transform = fit_omics(stored, train, [""] * len(train), Recipe(kind=kind, clip=0.01))
    matrix = transform.apply(stored, EVERYONE, [""] * N)
    return matrix.take(np.arange(len(transform.variable) + len(transform.reading.gaps.marks)))


def outside_auc(values, kind):
    """The better of two of scikit-learn's models: one finds shifts, and the other also finds noise and ties."""
    aucs = []
    for fold in range(3):
        is_test = fold == EVERYONE % 3
        features = normalized(values, kind, EVERYONE[~is_test])
        models = (LogisticRegression(C=0.1), ExtraTreesClassifier(40, random_state=0))
        fitted = [model.fit(features[~is_test], CASE[~is_test]) for model in models]
        aucs.append([roc_auc_score(CASE[is_test], model.predict_proba(features[is_test])[:, 1]) for model in fitted])
    return np.mean(aucs, axis=0).max()


def reads(rng, depths, usual_log=3, n_features=600):
    means = rng.lognormal(usual_log, 2, n_features) * (depths * rng.lognormal(0, 0.15, N))[:, None]
    return rng.poisson(means * rng.gamma(10, 0.1, means.shape)).astype(float)


def per_million(values):
    return 1e6 * values / values.sum(axis=1, keepdims=True)


def tpm(counts):
    return per_million(counts / np.random.default_rng(0).lognormal(0, 0.8, counts.shape[1]))


CODINGS = {
    "counts": lambda counts: counts,
    "plus one": lambda counts: counts + 1,
    "per million": per_million,
    "TPM": tpm,
    "log2(count + 0.5)": lambda counts: np.log2(counts + 0.5),
    "ln(CPM + 1)": lambda counts: np.log1p(per_million(counts)),
    "log2(TPM + 1)": lambda counts: np.log2(tpm(counts) + 1).round(3),
    "log2(TPM + 0.001)": lambda counts: np.log2(tpm(counts) + 0.001).round(3),
}


@pytest.mark.parametrize(("n_reads", "chance"), [(1, 0.3), (7, 0.1), (7, 0.8), (150, 0.1), (400, 0.5)])
def test_the_reads_that_are_kept_follow_the_binomial_law(n_reads, chance):
    amounts = np.full((200, 100), n_reads * chance)
    places = np.arange(200, dtype=np.uint64)
    drop_reads(amounts, np.full(200, chance), places * np.uint64(2**40 + 1), np.ones(100), places[:100], 1.0)
    outcomes = np.arange(n_reads + 1)
    observed = np.mean(amounts.reshape(-1, 1) <= outcomes, axis=0)
    assert observed == pytest.approx(stats.binom.cdf(outcomes, n_reads, chance), abs=0.035)


@pytest.mark.parametrize("coding", CODINGS)
def test_depth_cannot_be_told_however_the_reads_are_written(rng, coding):
    assert outside_auc(CODINGS[coding](reads(rng, HALVED)), "expression") < 0.68


@pytest.mark.parametrize(("depth", "usual_log"), [(0.5, 0), (0.25, 2), (0.1, 4)])
def test_nor_can_it_where_reads_are_few_or_depths_far_apart(rng, depth, usual_log):
    assert outside_auc(reads(rng, np.where(CASE, depth, 1), usual_log), "expression") < 0.68


@pytest.mark.parametrize("coding", CODINGS)
def test_markers_with_a_few_reads_in_cases_alone_are_kept(rng, coding):
    depths = rng.lognormal(0, 0.4, N)
    counts = reads(rng, depths)
    counts[:, :10] = rng.poisson(3 * (depths * CASE)[:, None], (N, 10))
    assert outside_auc(CODINGS[coding](counts), "expression") > 0.95


def log_intensities(rng, loadings):
    return rng.normal(20, 2, 300) + rng.normal(0, 0.6, (N, 300)) + np.log2(loadings)[:, None]


@pytest.mark.parametrize("blur", [0, 0.5, 1])
def test_loading_does_not_show_through_a_hard_or_soft_limit_of_detection(rng, blur):
    logs = log_intensities(rng, HALVED * rng.lognormal(0, 0.15, N))
    is_detected = logs > 18 + blur * rng.logistic(size=logs.shape)
    assert outside_auc(np.where(is_detected, 2**logs, np.nan), "protein") < 0.68


@pytest.mark.parametrize("background", [0, 0.1, 0.3, 0.4])
@pytest.mark.parametrize("code", [np.nan, 0])
def test_gaps_that_follow_the_outcome_are_used_among_random_ones_and_uneven_loading(rng, background, code):
    logs = log_intensities(rng, rng.lognormal(0, 0.35, N))
    is_gap = rng.random(logs.shape) < background
    is_gap[:, :10] = rng.random((N, 10)) < np.where(CASE, 0.7, 0.1)[:, None]
    assert outside_auc(np.where(is_gap, code, 2**logs), "protein") > 0.93


@pytest.mark.parametrize(
    "change", [lambda logs: logs + 100, lambda logs: 10 * logs, lambda logs: minmax_scale(2**logs)]
)
def test_a_panel_that_rises_as_a_whole_is_not_taken_for_libraries(rng, change):
    logs = 10 + 0.5 * rng.normal(size=(N, 60)) + 0.25 * CASE[:, None]
    assert outside_auc(change(logs), "protein") > 0.93


@pytest.mark.parametrize(("kind", "code"), [("expression", 0), ("protein", -np.inf), ("microbiome", np.nan)])
def test_a_library_in_which_nothing_was_found_is_no_measurement(rng, kind, code):
    values = reads(rng, np.ones(N), n_features=80)
    values[:30] = code
    results = run(values, kind)
    assert set(results.performance["n"]) == {N - 30}
    scored = results.model.predict({"clinical": clinical_table(), "x": frame(values)})
    assert scored["probability"].isna().sum() == 30
    alone = results.model.predict({"clinical": clinical_table().iloc[:1], "x": frame(np.zeros((1, 80)))})
    assert alone["notes"].tolist() == ["no x data"]


def test_logs_given_to_a_model_of_counts_are_noted(rng):
    counts = reads(rng, np.ones(N), n_features=200)
    counts[CASE, :20] *= 3
    model = run(counts, "expression").model
    for values, expected in ((counts, False), (np.log2(per_million(counts) + 1), True)):
        notes = model.predict({"clinical": clinical_table(), "x": frame(values)})["notes"]
        assert set(notes.str.contains("another scale")) == {expected}
