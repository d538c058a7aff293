"""Split patients into folds that are alike in their strata, and keep each group of patients in one fold."""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import IndexArray


class Split(NamedTuple):
    train: IndexArray
    held: IndexArray


def splits_of(folds: IndexArray) -> list[Split]:
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def assign_folds(strata: IndexArray, groups: IndexArray, n_folds: int, seed: int) -> IndexArray:
    """Each patient's fold. A stratum is in every fold if at least `n_folds` groups have it.

    Groups go, largest first and otherwise at random, to the fold that most lacks their strata. Groups with every
    stratum are placed before the others. With groups of one this is plain stratification.
    """
    group_of = np.unique(groups, return_inverse=True)[1]
    stratum_of = np.unique(strata, return_inverse=True)[1]
    members = np.zeros((group_of.max() + 1, stratum_of.max() + 1))
    np.add.at(members, (group_of, stratum_of), 1)
    stratum_sizes = members.sum(axis=0)
    shares = members / stratum_sizes

    shuffled = np.random.default_rng(seed).permutation(len(members))
    lacks_a_stratum = (members[shuffled] == 0).any(axis=1)
    order = shuffled[np.lexsort((-shares[shuffled].sum(axis=1), lacks_a_stratum))]

    filled = np.zeros((n_folds, len(stratum_sizes)))
    fold_of = np.empty(len(members), np.int16)
    for group in order:
        crowding = filled @ (shares[group] / stratum_sizes)
        fold_of[group] = np.lexsort((filled.sum(axis=1), crowding))[0]
        filled[fold_of[group]] += members[group]
    return fold_of[group_of]
