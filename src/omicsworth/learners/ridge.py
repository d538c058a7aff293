"""Logistic regression with an L2 penalty and a free intercept: minimise Σ log-loss + ‖w‖² / (2C).

The rows are rotated once to their principal axes, of which there are at most as many as rows. The Hessian is nearly
diagonal there, so a Newton step takes a few conjugate-gradient products, and each C starts from the one before.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from omicsworth.arrays import Array, FloatMatrix, FloatVector, IndexArray, Labels
from omicsworth.kernels import kernel
from omicsworth.learners.base import Design, Fit, Learner, Linear, Trial
from omicsworth.outcome import Split


@kernel
def log_loss(scores: Array, labels: Array) -> float:
    total = 0.0
    for score, label in zip(scores, labels):  # noqa: B905 (Numba's zip has no `strict`)
        total += max(score, 0.0) + np.log1p(np.exp(-abs(score))) - label * score
    return total


@kernel
def _newton_step(axes: Array, lengths: Array, curvature: Array, penalties: Array, gradient: Array) -> Array:
    """Solve Hessian · step = gradient, well enough for Newton's method to keep its pace."""
    diagonal = lengths * curvature.mean() + penalties
    step, residual = np.zeros(len(gradient)), gradient.copy()
    direction = residual / diagonal
    size = first_size = residual @ direction
    for _ in range(2 * len(gradient)):
        if size <= 1e-3 * first_size:
            break
        image = axes @ (curvature * (direction @ axes)) + penalties * direction
        length = size / (direction @ image)
        step += length * direction
        residual -= length * image
        previous, size = size, residual @ (residual / diagonal)
        direction = residual / diagonal + size / previous * direction
    return step


@kernel
def _ridge_path(axes: Array, labels: Array, offset: Array, costs: Array) -> Array:
    """`axes` has orthogonal rows, of which the last is all ones, for the intercept."""
    path, weights, scores = np.empty((len(costs), len(axes))), np.zeros(len(axes)), offset.copy()
    lengths = (axes * axes).sum(axis=1)
    for index, cost in enumerate(costs):
        penalties = np.full(len(axes), 1 / cost)
        penalties[-1] = 0
        loss = log_loss(scores, labels) + penalties @ weights**2 / 2
        for _ in range(100):
            fitted = 1 / (1 + np.exp(-scores))
            gradient = axes @ (labels - fitted) - penalties * weights
            step = _newton_step(axes, lengths, fitted * (1 - fitted) + 1e-12, penalties, gradient)
            moved, promised, length = step @ axes, step @ gradient, 1.0
            while True:
                trial = log_loss(scores + length * moved, labels) + penalties @ (weights + length * step) ** 2 / 2
                if trial <= loss * (1 + 1e-13) or length < 1e-8:
                    break
                length /= 2
            weights, scores, loss = weights + length * step, scores + length * moved, trial
            if promised <= 1e-7 * loss:
                break
        path[index] = weights
    return path


class RidgePath(NamedTuple):
    """One row per C. Coefficients are on the training rows if `dual`, and otherwise on the columns."""

    dual: bool
    coefficients: FloatMatrix
    centred_scores: FloatMatrix
    """For every row of the fold, less the training mean."""
    mean_scores: FloatVector


def ridge_path(
    design: Design, train: IndexArray, labels: Labels, costs: Sequence[float], offset: FloatVector | None = None
) -> RidgePath:
    """`offset` is a fixed part of the training rows' log-odds, and is left out of the scores."""
    dual = len(design.columns) > len(train)
    if dual:
        inputs = design.gram.take(train, axis=1)
        inputs -= inputs.mean(axis=1, keepdims=True)
    else:
        inputs = design.matrix.take(design.columns).astype(np.float64)
    inputs -= inputs[train].mean(axis=0)
    own = inputs[train]
    variances, vectors = np.linalg.eigh(own if dual else own.T @ own)
    real = variances > 1e-11 * max(variances[-1], 1.0)
    variances, vectors = variances[real], vectors[:, real]
    rotation = vectors / np.sqrt(variances) if dual else vectors
    axes = np.vstack([(vectors * np.sqrt(variances) if dual else own @ vectors).T, np.ones(len(train))])
    offset = np.zeros(len(train)) if offset is None else np.ascontiguousarray(offset)
    path = _ridge_path(np.ascontiguousarray(axes), labels.astype(np.float64), offset, np.array(costs, np.float64))
    coefficients = path[:, :-1] @ rotation.T
    if dual:
        coefficients -= coefficients.mean(axis=1, keepdims=True)
    return RidgePath(dual, coefficients, coefficients @ inputs.T, path[:, -1])


def final_ridge(design: Design, path: RidgePath) -> tuple[Linear, float]:
    """The last model of a path that was fitted on all rows, and its mean training score."""
    weights = design.combine_rows(path.coefficients[-1]) if path.dual else path.coefficients[-1]
    means = design.combine_rows(np.full(design.matrix.n_rows, 1 / design.matrix.n_rows))
    return Linear(weights, float(path.mean_scores[-1] - means @ weights)), float(path.mean_scores[-1])


@dataclass(frozen=True)
class RidgeLearner(Learner):
    """A Gaussian prior of variance v on the weights is the penalty with C = v."""

    variances: Sequence[float]
    subset_sizes: Sequence[int] | None = None

    def trial(self, design: Design, split: Split, labels: Labels, seed: int) -> Trial:
        return Trial(ridge_path(design, split.train, labels, self.variances).centred_scores[:, split.held])

    def fit(self, design: Design, labels: Labels, setting: int, seed: int) -> Fit:
        path = ridge_path(design, np.arange(len(labels)), labels, self.variances[: setting + 1])
        scorer, mean_score = final_ridge(design, path)
        return Fit(scorer, f"variance={self.variances[setting]:g}", mean_score)
