"""All that is particular to a binary outcome: its metrics, and splits that keep both classes in every part."""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatVector, IndexArray, Labels, Mask


class Split(NamedTuple):
    train: IndexArray
    held: IndexArray


def splits_of(folds: IndexArray) -> list[Split]:
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def placements(scores: FloatVector, others: FloatVector) -> FloatVector:
    """For each score, the share of `others` below it, with ties counted as half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / (2 * len(ordered))


def auc(labels: Labels, scores: FloatVector) -> float:
    """The chance that a case scores above a control. The direction is never flipped."""
    placed = placements(scores[labels == 1], scores[labels == 0])
    return float(placed.sum() / len(placed))


def mean_auc(labels: Labels, scores: FloatVector, splits: list[Split]) -> float:
    """The mean over folds, rounded so that equal AUCs tie whatever the order of their sums."""
    return round(sum(auc(labels[split.held], scores[split.held]) for split in splits) / len(splits), 12)


def mcc_from_counts(true_positives: Array, false_positives: Array, cases: float, controls: float) -> Array:
    called = (true_positives + false_positives).astype(float)
    spread = np.sqrt(called * (cases + controls - called) * cases * controls)
    return (true_positives * controls - false_positives * cases) / np.where(spread > 0, spread, np.inf)


def mcc(labels: Labels, predicted: Mask) -> float:
    """Matthews' correlation coefficient, 0 where it is undefined."""
    cases = float(labels.sum())
    counts = predicted[labels == 1].sum(keepdims=True), predicted[labels == 0].sum(keepdims=True)
    return float(mcc_from_counts(*counts, cases, len(labels) - cases)[0])


def accuracy(labels: Labels, predicted: Mask) -> float:
    return float(np.mean(labels == predicted))


def signs(labels: Labels) -> FloatVector:
    return 2.0 * labels - 1.0


def most_folds(labels: Labels, groups: IndexArray) -> int:
    """An upper limit on the number of folds that can each hold both classes."""
    return min(len(np.unique(groups[labels == label])) for label in (0, 1))


def assign_folds(labels: Labels, groups: IndexArray, n_folds: int, seed: int) -> IndexArray:
    """Stratified folds that keep each group whole. `n_folds` must be at most `most_folds`.

    Groups go, largest first and otherwise at random, to the fold that most lacks their classes. Groups with both
    classes are placed before the others, so every fold gets both. With groups of one this is plain stratification.
    """
    _, group_of = np.unique(groups, return_inverse=True)
    members = np.zeros((group_of.max() + 1, 2))
    np.add.at(members, (group_of, labels), 1)
    shares = members / members.sum(axis=0)
    shuffled = np.random.default_rng(seed).permutation(len(members))
    order = shuffled[np.lexsort((-shares[shuffled].sum(axis=1), (members[shuffled] == 0).any(axis=1)))]
    filled, fold_of = np.zeros((n_folds, 2)), np.empty(len(members), np.int16)
    for group in order:
        crowding = filled @ (shares[group] / members.sum(axis=0))
        fold_of[group] = np.lexsort((filled.sum(axis=1), crowding))[0]
        filled[fold_of[group]] += members[group]
    return fold_of[group_of]


def sigmoid(log_odds: Array) -> Array:
    return np.exp(-np.logaddexp(0, -log_odds))


def fit_sigmoid(scores: FloatVector, targets: Array) -> tuple[float, float]:
    """The slope and intercept of a logistic regression on one column, by damped Newton steps."""
    inputs, weights = np.vstack([scores, np.ones(len(scores))]), np.zeros(2)
    for _ in range(100):
        fitted = sigmoid(weights @ inputs)
        step = np.linalg.solve(
            (inputs * fitted * (1 - fitted)) @ inputs.T + 1e-9 * np.eye(2), inputs @ (targets - fitted)
        )
        size = float(np.abs(step @ inputs).mean())
        weights += step / max(size / 2, 1)
        if size < 1e-8:
            break
    return float(weights[0]), float(weights[1])
