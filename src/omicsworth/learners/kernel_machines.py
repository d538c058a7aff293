"""The SVMs and kernel ridge regression. All their kernels are functions of the fold's one Gram matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector
from omicsworth.core.matrix import RowsView
from omicsworth.core.records import Scorer
from omicsworth.core.threads import map_threads
from omicsworth.learners.base import Design, Fit, Learner, Linear, Trial, row_products
from omicsworth.learners.hinge import HingeProblem
from omicsworth.learners.shifted import solve_shifted
from omicsworth.outcomes.binary import signs
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome

PLAIN = 0
"""The degree that stands for x·x' itself."""


def polynomial(gram: FloatMatrix, n_columns: int, degree: int) -> FloatMatrix:
    """(x·x'/p + 1)^d."""
    if degree == PLAIN:
        return gram
    base = gram / n_columns
    base += 1
    power = base
    for _ in range(degree - 1):
        power = power * base
    return power


class Polynomial(Scorer):
    """This record holds training patients' normalized values. Within a fold they are a view of its matrix."""

    patient_rows: FloatMatrix | RowsView
    coefficients: FloatVector
    intercept: float
    degree: int

    def score(self, values: FloatMatrix) -> FloatVector:
        similarities = polynomial(row_products(values, self.patient_rows), values.shape[1], self.degree)
        return row_products(similarities, self.coefficients[None])[:, 0] + self.intercept

    def with_rows(self, change: Callable[[Any], Any]) -> Scorer:
        return replace(self, patient_rows=change(self.patient_rows))


def _scorer(design: Design, coefficients: FloatVector, intercept: float, degree: int) -> Scorer:
    """A linear kernel's model is one weight per column, so only the others keep training rows."""
    if degree == PLAIN:
        return Linear(design.combine_rows(coefficients), intercept)
    if degree == 1:
        return Linear(design.combine_rows(coefficients) / len(design.columns), intercept + float(coefficients.sum()))
    support = np.flatnonzero(coefficients)
    return Polynomial(
        patient_rows=RowsView(design.matrix, support, design.columns),
        coefficients=coefficients[support],
        intercept=intercept,
        degree=degree,
    )


def _most_rank(n_columns: int, degree: int) -> int | None:
    """An upper limit on the kernel's rank, where a useful one is known."""
    return n_columns + 1 if degree < 2 else None


class KernelMachine(Learner):
    """Settings run through the penalties, strongest first, for each degree in turn."""

    degrees: Sequence[int]
    penalty_name: str

    @property
    def penalties(self) -> Sequence[float]:
        raise NotImplementedError

    def solve(
        self, gram: FloatMatrix, targets: FloatVector, penalties: Sequence[float], rank: int | None
    ) -> tuple[FloatMatrix, FloatVector]:
        """The rows' coefficients and the intercept for each penalty."""
        raise NotImplementedError

    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        n_columns = len(design.columns)
        training = design.gram.take(split.train, axis=0).take(split.train, axis=1)
        held = design.gram.take(split.held, axis=0).take(split.train, axis=1)

        def scores(degree: int) -> FloatMatrix:
            gram = polynomial(training, n_columns, degree)
            coefficients, _ = self.solve(gram, signs(outcome.labels), self.penalties, _most_rank(n_columns, degree))
            return coefficients @ (polynomial(held, n_columns, degree) - gram.mean(axis=0)).T

        return Trial(np.vstack(map_threads(scores, self.degrees)))

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        n_columns = len(design.columns)
        degree_index, penalty_index = divmod(setting, len(self.penalties))
        degree = self.degrees[degree_index]
        penalties = self.penalties[: penalty_index + 1]
        gram = polynomial(design.gram, n_columns, degree)
        path, intercepts = self.solve(gram, signs(outcome.labels), penalties, _most_rank(n_columns, degree))
        coefficients = path[-1]
        intercept = float(intercepts[-1])
        described = f"{self.penalty_name}={penalties[-1]:g}"
        if degree != PLAIN:
            described += f" degree={degree}"
        mean_score = float(gram.mean(axis=0) @ coefficients) + intercept
        return Fit(_scorer(design, coefficients, intercept, degree), described, mean_score)


@dataclass(frozen=True)
class SvmLearner(KernelMachine):
    """The hinge loss with a free intercept."""

    costs: Sequence[float]
    degrees: Sequence[int] = (PLAIN,)
    penalty_name = "C"

    @property
    def penalties(self) -> Sequence[float]:
        return self.costs

    def solve(
        self, gram: FloatMatrix, targets: FloatVector, penalties: Sequence[float], rank: int | None
    ) -> tuple[FloatMatrix, FloatVector]:
        return HingeProblem(gram, targets, rank).path(penalties)


@dataclass(frozen=True)
class KernelRidgeLearner(KernelMachine):
    """Least squares on the centred ±1 targets: a = (K + λI)⁻¹t."""

    ridges: Sequence[float]
    degrees: Sequence[int]
    penalty_name = "ridge"

    @property
    def penalties(self) -> Sequence[float]:
        return self.ridges[::-1]

    def solve(
        self, gram: FloatMatrix, targets: FloatVector, penalties: Sequence[float], rank: int | None
    ) -> tuple[FloatMatrix, FloatVector]:
        coefficients = solve_shifted(gram, targets - targets.mean(), penalties)
        return coefficients, np.full(len(penalties), targets.mean())
