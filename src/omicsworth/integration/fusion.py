"""Kernel fusion: one cosine-normalised kernel per modality, combined as K = Σμₘ·Kₘ with μ ≥ 0 and Σμ = 1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Mask
from omicsworth.core.matrix import ClinicalMatrix, Matrix
from omicsworth.core.records import Scorer
from omicsworth.integration.multiple_kernels import best_mixture
from omicsworth.learners.base import Design, Fit, Learner, Trial, row_products
from omicsworth.learners.shifted import solve_shifted
from omicsworth.outcomes.binary import signs
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome


def clinical_kernel(values: FloatMatrix, others: FloatMatrix, nominal: Mask) -> FloatMatrix:
    """Daemen's kernel: the mean over variables of 1 − |x − x'| on the training range, or of equality for categories."""
    total = np.zeros((len(values), len(others)))
    for column, other_column, is_nominal in zip(values.T, others.T, nominal, strict=True):
        distance = np.abs(column.astype(np.float64)[:, None] - other_column)
        if is_nominal:
            total += distance == 0
        else:
            total += np.maximum(1 - distance, 0)
    return total / max(len(nominal), 1)


def _inverse_norms(squares: FloatVector) -> FloatVector:
    return 1 / np.sqrt(np.where(squares > 0, squares, np.inf))


class ClinicalTerm(Scorer):
    """This record holds training patients' clinical values."""

    patient_rows: FloatMatrix
    nominal: Mask
    coefficients: FloatVector

    def score(self, values: FloatMatrix) -> FloatVector:
        return row_products(clinical_kernel(values, self.patient_rows, self.nominal), self.coefficients[None])[:, 0]


class CosineTerm(Scorer):
    """A linear score of a row that is scaled to length 1."""

    weights: FloatVector

    def score(self, values: FloatMatrix) -> FloatVector:
        squares = np.array([np.square(row, dtype=np.float64).sum() for row in values])
        return row_products(values, self.weights[None])[:, 0] * _inverse_norms(squares)


class Fusion(Scorer):
    """The sum of one term per modality. `widths` are the modalities' numbers of columns."""

    terms: tuple[Scorer, ...]
    widths: IndexArray
    intercept: float

    def score(self, values: FloatMatrix) -> FloatVector:
        parts = np.split(values, self.widths.cumsum()[:-1], axis=1)
        total = np.full(len(values), self.intercept, np.float64)
        for term, part in zip(self.terms, parts, strict=True):
            total += term.score(part)
        return total


def _kernel(matrix: Matrix) -> FloatMatrix:
    if isinstance(matrix, ClinicalMatrix):
        values = matrix.take_variables(matrix.columns)
        return clinical_kernel(values, values, matrix.nominal[np.unique(matrix.variable)])
    scales = _inverse_norms(matrix.gram.diagonal())
    return matrix.gram * scales * scales[:, None]


def _term(matrix: Matrix, coefficients: FloatVector) -> ClinicalTerm | CosineTerm:
    """One modality's part of the score, from the training rows' coefficients on its kernel."""
    if isinstance(matrix, ClinicalMatrix):
        nominal = matrix.nominal[np.unique(matrix.variable)]
        return ClinicalTerm(matrix.take_variables(matrix.columns), nominal, coefficients)
    on_unit_rows = coefficients * _inverse_norms(matrix.gram.diagonal())
    return CosineTerm(matrix.combine_rows(on_unit_rows, matrix.columns))


class Solution(NamedTuple):
    mixture: FloatVector
    coefficients: FloatVector
    intercept: float
    setting: str


class FusionLearner(Learner):
    def solutions(self, kernels: Array, targets: FloatVector, only: int | None = None) -> Iterator[Solution]:
        """One for each setting, or for the setting `only`."""
        raise NotImplementedError

    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        kernels = np.array([_kernel(part).take(split.train, axis=1) for part in design.matrix.parts])
        training = kernels.take(split.train, axis=1)
        held = kernels.take(split.held, axis=1) - training.mean(axis=1, keepdims=True)
        solutions = self.solutions(training, signs(outcome.labels))
        return Trial(np.array([found.mixture @ (held @ found.coefficients) for found in solutions]))

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        parts = design.matrix.parts
        kernels = np.array([_kernel(part) for part in parts])
        found = next(self.solutions(kernels, signs(outcome.labels), setting))
        terms = tuple(_term(part, share * found.coefficients) for part, share in zip(parts, found.mixture, strict=True))
        scorer = Fusion(terms, np.array([len(np.unique(part.variable)) for part in parts]), found.intercept)
        described = f"{found.setting} weights=" + ",".join(f"{share:.2f}" for share in found.mixture)
        mean_score = float(found.mixture @ kernels.mean(axis=1) @ found.coefficients) + found.intercept
        return Fit(scorer, described, mean_score)


@dataclass(frozen=True)
class LsSvmFusion(FusionLearner):
    """The class-weighted least-squares SVM of Daemen et al. 2009, with μ from a grid."""

    gammas: Sequence[float]
    weight_steps: int = 4

    def mixtures(self, n_kernels: int) -> list[FloatVector]:
        """The even mixture, and then those whose weights are multiples of 1 / `weight_steps`, most even first."""
        even = np.full(n_kernels, 1 / n_kernels)
        if not self.weight_steps:
            return [even]
        picks = combinations_with_replacement(range(n_kernels), self.weight_steps)
        grid = [np.bincount(pick, minlength=n_kernels) / self.weight_steps for pick in picks]
        uneven = [mixture for mixture in grid if np.ptp(mixture) > 0]
        return [even, *sorted(uneven, key=lambda mixture: mixture @ mixture)]

    def solutions(self, kernels: Array, targets: FloatVector, only: int | None = None) -> Iterator[Solution]:
        mixtures = self.mixtures(len(kernels))
        gammas = self.gammas
        if only is not None:
            mixture_index, gamma_index = divmod(only, len(gammas))
            mixtures = [mixtures[mixture_index]]
            gammas = [gammas[gamma_index]]
        class_sizes = np.where(targets > 0, np.sum(targets > 0), np.sum(targets < 0))
        # With class weights c, scaling rows and columns by √c turns K + diag(1/(γc)) into a plain shift by 1/γ.
        roots = np.sqrt(len(targets) / (2 * class_sizes))
        shifts = [1 / gamma for gamma in gammas]
        for mixture in mixtures:
            gram = np.tensordot(mixture, kernels, 1) * roots[:, None] * roots
            for_targets = roots * solve_shifted(gram, roots * targets, shifts)
            for_ones = roots * solve_shifted(gram, roots, shifts)
            for gamma, signed, constant in zip(gammas, for_targets, for_ones, strict=True):
                intercept = signed.sum() / constant.sum()
                yield Solution(mixture, signed - intercept * constant, float(intercept), f"gamma={gamma:g}")


@dataclass(frozen=True)
class MultipleKernelSvm(FusionLearner):
    """The μ that minimises the SVM's dual optimum (Lanckriet et al. 2004)."""

    costs: Sequence[float]

    def solutions(self, kernels: Array, targets: FloatVector, only: int | None = None) -> Iterator[Solution]:
        costs = self.costs if only is None else [self.costs[only]]
        for cost in costs:
            svm = best_mixture(kernels, targets, cost)
            yield Solution(svm.mixture, svm.coefficients, svm.intercept, f"C={cost:g}")
