"""Bootstrap bias-corrected cross-validation (Tsamardinos et al. 2018): choose on drawn patients, score on the rest."""

from collections.abc import Iterator

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Labels


def draws(labels: Labels, groups: IndexArray, count: int, seed: int) -> Iterator[IndexArray]:
    """How often each patient is drawn. Groups are drawn whole, within class, and leave both classes on both sides."""
    rng, group_of = np.random.default_rng(seed), np.unique(groups, return_inverse=True)[1]
    has_case = np.bincount(group_of, labels) > 0
    strata = [np.flatnonzero(has_case == own) for own in (False, True)]
    while count:
        drawn = np.concatenate([rng.choice(members, len(members)) for members in strata if len(members)])
        times = np.bincount(drawn, minlength=len(has_case))[group_of]
        if all(len(np.unique(labels[side])) == 2 for side in (times > 0, times == 0)):
            count -= 1
            yield times


def weighted_aucs(labels: Labels, scores: FloatVector, weights: FloatMatrix) -> FloatVector:
    """The AUC under each column of `weights`, which has one row per patient."""
    cases, controls = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
    controls = controls[np.argsort(scores[controls])]
    below = np.zeros((len(controls) + 1, weights.shape[1]), weights.dtype)
    np.cumsum(weights[controls], axis=0, out=below[1:])
    beaten = sum(below[scores[controls].searchsorted(scores[cases], side)] for side in ("left", "right"))
    return np.einsum("ij,ij->j", weights[cases], beaten, dtype=np.float64) / (
        2.0 * weights[cases].sum(axis=0) * below[-1]
    )


def corrected_best(labels: Labels, groups: IndexArray, scores: Array, seed: int, count: int = 1000) -> FloatVector:
    """Per draw, the AUC of whichever model wins on the drawn patients. `scores` is model × repeat × patient."""
    drawn = np.array(list(draws(labels, groups, count, seed)), np.float32).T.copy()

    def mean_aucs(repeats: FloatMatrix, weights: FloatMatrix) -> FloatVector:
        return np.mean([weighted_aucs(labels, own, weights) for own in repeats], axis=0)

    winners, results = np.argmax([mean_aucs(own, drawn) for own in scores], axis=0), np.empty(count)
    for winner in np.unique(winners):
        results[winners == winner] = mean_aucs(scores[winner], (drawn[:, winners == winner] == 0).astype(np.float32))
    return results
