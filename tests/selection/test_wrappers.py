import numpy as np
import pytest
from references import golden, golden_table
from sklearn.svm import SVC

from omicsworth import SVMRFE, Boruta
from omicsworth.learners.importance import importance_z
from omicsworth.selection.boruta import decide

BORUTA = golden("boruta")
WORDS = np.array(["Tentative", "Confirmed", "Rejected"])


@pytest.mark.parametrize("run", BORUTA["runs"][:2])
def test_replaying_r_s_importances_gives_its_decisions(run):
    history = iter(zip(np.array(run["z_history"], float), run["shadow_max"], strict=True))

    def measure(active):
        importances, best_shadow = next(history)
        return importances[active], best_shadow

    decisions = decide(measure, 17, 0.01, 100)
    assert WORDS[decisions.decision].tolist() == run["decision"]
    assert WORDS[decisions.rough_fix()].tolist() == run["rough_fix"]
    assert len(decisions.history) == run["iterations"]


def test_boruta_confirms_what_r_confirms():
    support = Boruta(random_state=0).fit(*golden_table("boruta_input")).support_
    # R itself is undecided about noise3, a chance association.
    assert [
        name for name, kept in zip(BORUTA["features"], support, strict=True) if kept and name != "noise3"
    ] == BORUTA["features"][:7]


def test_importances_are_on_ranger_s_scale(rng):
    values, labels = golden_table("boruta_input")
    found = [
        importance_z(np.hstack([values, rng.permuted(values, axis=0)]), labels, seed, 500)[:17] for seed in range(10)
    ]
    first_runs = np.array([scores for run in BORUTA["runs"][:2] for scores in run["z_history"][:10]], float)
    np.testing.assert_allclose(np.mean(found, axis=0), first_runs.mean(axis=0), atol=1.5)


@pytest.mark.parametrize("step", [0.2, 0.5])
def test_svm_rfe_equals_refitting_scikit_learn(rng, step):
    labels = np.arange(60) % 2
    values = rng.random((60, 400)).astype(np.float32)
    values[:, :10] += 0.3 * labels[:, None]
    remaining = np.arange(400)
    while len(remaining) > 8:
        weights = SVC(kernel="linear", tol=1e-6).fit(values[:, remaining], labels).coef_[0]
        remaining = remaining[np.argsort(-(weights**2))[: max(len(remaining) - max(int(step * len(remaining)), 1), 8)]]
    assert SVMRFE(8, step=step).fit(values, labels).get_support(indices=True).tolist() == sorted(remaining)
