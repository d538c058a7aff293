"""The audit names a total that follows the outcome in any kind of assay, and blames no single feature for it."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from synthetic import CASE, N, frame, latent, levels, run

from omicsworth.cohort.assay_audit import AssayAudit
from omicsworth.outcomes.binary import Binary
from omicsworth.study.settings import Recipe

TOTAL = "total of x is tied to the outcome"


def audited(values, kind):
    assay = SimpleNamespace(values=np.asfortranarray(values, np.float32), features=list(frame(values)))
    task = SimpleNamespace(rows={"x": np.arange(N)}, outcome=Binary.of(CASE.astype(int)))
    audit = AssayAudit("x", assay, task, Recipe(kind=kind, clip=0.01, smallest_batch=3))
    return " ".join(finding.text for finding in audit.findings())


def shifted_logs(n_features=100, shift=0.5):
    return 8 + latent(effect=0, n_features=n_features) + shift * CASE[:, None]


def shallow_cases(rng):
    return rng.poisson(np.where(CASE, 0.1, 1)[:, None] * 2 ** (0.4 * latent(effect=0) + levels(100, 3, 10))) * 1.0


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("protein", shifted_logs(n_features=40)),
        ("protein", shifted_logs(n_features=12)),
        ("methylation", shifted_logs() / 16),
        ("other", shifted_logs()),
        ("other", 2 ** shifted_logs()),
    ],
)
def test_a_total_that_follows_the_outcome_is_named_in_any_kind(kind, values):
    assert TOTAL in audited(values, kind)


def test_a_mutation_burden_is_named_beside_the_verdict_as_what_may_be_biology(rng):
    calls = rng.random((N, 100)) < np.where(CASE, 0.15, 0.05)[:, None]
    page = run(calls.astype(int), "mutation")._repr_html_()
    assert re.search(f'x adds to the clinical data.*</dd>\\s*<dd class="warning">.*{TOTAL}', page)
    assert "That may be biology, such as a burden" in page


def test_gains_and_losses_both_add_to_a_burden(rng):
    is_altered = rng.random((N, 100)) < np.where(CASE, 0.3, 0.1)[:, None]
    assert TOTAL in audited(is_altered * rng.choice([-1, 1], is_altered.shape), "copy_number")


@pytest.mark.parametrize("kind", ["protein", "methylation", "other"])
def test_a_few_features_that_rise_in_cases_are_no_shift_of_the_whole_sample(kind):
    values = 8 + latent(effect=0)
    values[CASE, :10] += 1.2
    assert audited(values / 16, kind) == ""


@pytest.mark.parametrize("kind", ["expression", "other"])
@pytest.mark.parametrize("scale", [np.asarray, lambda counts: np.log2(counts + 0.5)], ids=["counts", "logs"])
def test_no_gene_is_blamed_for_a_difference_in_depth(rng, kind, scale):
    findings = audited(scale(shallow_cases(rng)), kind)
    assert TOTAL in findings
    assert "alone gives" not in findings


def test_a_gene_that_is_the_outcome_is_named_despite_a_difference_in_depth(rng):
    counts = shallow_cases(rng)
    counts[CASE, 99] = 0
    counts[:, 98] = 1
    findings = audited(counts, "expression")
    assert '"f0099" alone gives an AUC of 1.00' in findings
    assert "also reached" not in findings


def test_a_gene_that_is_the_outcome_only_once_depth_is_taken_out_is_named(rng):
    expected = 2 ** (0.1 * latent(effect=0) + 10)
    expected[CASE, 42] *= 2
    counts = rng.poisson(expected * 2 ** rng.uniform(-2, 2, (N, 1)))
    assert '"f0042" alone gives an AUC of 1.00' in audited(counts, "expression")
