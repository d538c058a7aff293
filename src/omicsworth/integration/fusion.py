"""Kernel fusion: one cosine-normalised kernel per modality, combined as K = Σμₘ·Kₘ with μ ≥ 0 and Σμ = 1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Mask
from omicsworth.core.matrix import ClinicalMatrix, Matrix
from omicsworth.core.records import Scorer
from omicsworth.learners.base import Design, Fit, Learner, Trial, row_products
from omicsworth.learners.hinge import HingeProblem
from omicsworth.learners.shifted import solve_shifted
from omicsworth.outcomes.binary import signs
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome


def clinical_kernel(values: FloatMatrix, others: FloatMatrix, nominal: Mask) -> FloatMatrix:
    """Daemen's kernel: the mean over variables of 1 − |x − x'| on the training range, or of equality for categories."""
    total = np.zeros((len(values), len(others)))
    for own, theirs, is_nominal in zip(values.T, others.T, nominal, strict=True):
        distance = np.abs(own.astype(np.float64)[:, None] - theirs)
        total += distance == 0 if is_nominal else np.maximum(1 - distance, 0)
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
    weights: FloatVector

    def score(self, values: FloatMatrix) -> FloatVector:
        squares = np.array([np.square(row, dtype=np.float64).sum() for row in values])
        return row_products(values, self.weights[None])[:, 0] * _inverse_norms(squares)


class Fusion(Scorer):
    terms: tuple[Scorer, ...]
    widths: IndexArray
    intercept: float

    def score(self, values: FloatMatrix) -> FloatVector:
        parts = np.split(values, self.widths.cumsum()[:-1], axis=1)
        return sum(
            (term.score(part) for term, part in zip(self.terms, parts, strict=True)),
            np.full(len(values), self.intercept),
        )


def _kernel(matrix: Matrix) -> FloatMatrix:
    if isinstance(matrix, ClinicalMatrix):
        values = matrix.take_variables(matrix.columns)
        return clinical_kernel(values, values, matrix.nominal[np.unique(matrix.variable)])
    scales = _inverse_norms(matrix.gram.diagonal())
    return matrix.gram * scales * scales[:, None]


def _term(matrix: Matrix, coefficients: FloatVector) -> ClinicalTerm | CosineTerm:
    if isinstance(matrix, ClinicalMatrix):
        return ClinicalTerm(
            matrix.take_variables(matrix.columns), matrix.nominal[np.unique(matrix.variable)], coefficients
        )
    return CosineTerm(
        Design(matrix, matrix.columns).combine_rows(coefficients * _inverse_norms(matrix.gram.diagonal()))
    )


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
        own = kernels.take(split.train, axis=1)
        held = kernels.take(split.held, axis=1) - own.mean(axis=1, keepdims=True)
        return Trial(
            np.array(
                [found.mixture @ (held @ found.coefficients) for found in self.solutions(own, signs(outcome.labels))]
            )
        )

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        parts = design.matrix.parts
        kernels = np.array([_kernel(part) for part in parts])
        found = next(self.solutions(kernels, signs(outcome.labels), setting))
        terms = tuple(_term(part, share * found.coefficients) for part, share in zip(parts, found.mixture, strict=True))
        scorer = Fusion(terms, np.array([len(np.unique(part.variable)) for part in parts]), found.intercept)
        described = f"{found.setting} weights=" + ",".join(f"{share:.2f}" for share in found.mixture)
        return Fit(
            scorer, described, float(found.mixture @ kernels.mean(axis=1) @ found.coefficients) + found.intercept
        )


@dataclass(frozen=True)
class LsSvmFusion(FusionLearner):
    """The class-weighted least-squares SVM of Daemen et al. 2009, with μ from a grid."""

    gammas: Sequence[float]
    weight_steps: int = 4

    def mixtures(self, n_kernels: int) -> list[FloatVector]:
        picks = combinations_with_replacement(range(n_kernels), self.weight_steps) if self.weight_steps else ()
        grid = [np.bincount(own, minlength=n_kernels) / self.weight_steps for own in picks]
        uneven = sorted((mixture for mixture in grid if np.ptp(mixture) > 0), key=lambda mixture: mixture @ mixture)
        return [np.full(n_kernels, 1 / n_kernels), *uneven]

    def solutions(self, kernels: Array, targets: FloatVector, only: int | None = None) -> Iterator[Solution]:
        mixtures, gammas = self.mixtures(len(kernels)), self.gammas
        if only is not None:
            mixtures, gammas = [mixtures[only // len(gammas)]], [gammas[only % len(gammas)]]
        # Scaling rows and columns by √c turns K + diag(1/(γc)) into a plain shift by 1/γ.
        roots = np.sqrt(len(targets) / (2 * np.where(targets > 0, np.sum(targets > 0), np.sum(targets < 0))))
        shifts = [1 / own for own in gammas]
        for mixture in mixtures:
            gram = np.tensordot(mixture, kernels, 1) * roots[:, None] * roots
            solved = (roots * solve_shifted(gram, roots * side, shifts) for side in (targets, 1))
            for gamma, signed, constant in zip(gammas, *solved, strict=True):
                intercept = signed.sum() / constant.sum()
                yield Solution(mixture, signed - intercept * constant, float(intercept), f"gamma={gamma:g}")


@dataclass(frozen=True)
class MultipleKernelSvm(FusionLearner):
    """The μ that minimises the SVM's dual optimum (Lanckriet et al. 2004), by alternating closed-form updates."""

    costs: Sequence[float]

    def solutions(self, kernels: Array, targets: FloatVector, only: int | None = None) -> Iterator[Solution]:
        for cost in self.costs if only is None else [self.costs[only]]:
            updated, coefficients = np.full(len(kernels), 1 / len(kernels)), None
            for _ in range(100):
                mixture = updated
                coefficients, intercept = HingeProblem(np.tensordot(mixture, kernels, 1), targets).solve(
                    cost, coefficients
                )
                norms = mixture * np.sqrt(np.maximum(kernels @ coefficients @ coefficients, 0))
                updated = norms / norms.sum() if norms.sum() > 0 else mixture
                if np.abs(updated - mixture).max() < 1e-4:
                    break
            assert coefficients is not None
            yield Solution(mixture, coefficients, intercept, f"C={cost:g}")
