"""Bootstrap bias-corrected cross-validation (Tsamardinos et al. 2018): choose on drawn patients, score on the rest."""

from collections.abc import Iterator

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray
from omicsworth.outcomes.outcome import Outcome


def draws(outcome: Outcome, groups: IndexArray, count: int, seed: int) -> Iterator[IndexArray]:
    """How often each patient is drawn. Groups are drawn whole, by stratum, and leave every stratum on both sides."""
    rng = np.random.default_rng(seed)
    group_of = np.unique(groups, return_inverse=True)[1]
    highest_stratum = np.zeros(group_of.max() + 1, int)
    np.maximum.at(highest_stratum, group_of, outcome.strata)
    pools = [np.flatnonzero(highest_stratum == stratum) for stratum in np.unique(highest_stratum)]
    while count:
        drawn = np.concatenate([rng.choice(pool, len(pool)) for pool in pools])
        times = np.bincount(drawn, minlength=len(highest_stratum))[group_of]
        strata_per_side = [len(np.unique(outcome.strata[side])) for side in (times > 0, times == 0)]
        if min(strata_per_side) == len(outcome.stratum_names):
            count -= 1
            yield times


def corrected_best(outcome: Outcome, groups: IndexArray, scores: Array, seed: int, count: int = 1000) -> FloatVector:
    """Per draw, the AUC of whichever model wins on the drawn patients. `scores` is model × repeat × patient."""
    drawn = np.array(list(draws(outcome, groups, count, seed)), np.float32).T.copy()

    def mean_aucs(repeats: FloatMatrix, times: FloatMatrix) -> FloatVector:
        return np.mean([outcome.resampled_concordances(repeat, times) for repeat in repeats], axis=0)

    winners = np.argmax([mean_aucs(model, drawn) for model in scores], axis=0)
    results = np.empty(count)
    for winner in np.unique(winners):
        left_out = drawn[:, winners == winner] == 0
        results[winners == winner] = mean_aucs(scores[winner], left_out.astype(np.float32))
    return results
