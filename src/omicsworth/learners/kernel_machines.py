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
        own, held = (design.gram.take(rows, axis=0).take(split.train, axis=1) for rows in split)

        def scores(degree: int) -> FloatMatrix:
            gram = polynomial(own, n_columns, degree)
            coefficients, _ = self.solve(
                gram, signs(outcome.labels), self.penalties, n_columns + 1 if degree < 2 else None
            )
            return coefficients @ (polynomial(held, n_columns, degree) - gram.mean(axis=0)).T

        return Trial(np.vstack(map_threads(scores, self.degrees)))

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        n_columns, degree = len(design.columns), self.degrees[setting // len(self.penalties)]
        penalties = self.penalties[: setting % len(self.penalties) + 1]
        gram = polynomial(design.gram, n_columns, degree)
        path, intercepts = self.solve(gram, signs(outcome.labels), penalties, n_columns + 1 if degree < 2 else None)
        coefficients, intercept = path[-1], float(intercepts[-1])
        scorer: Scorer
        if degree == PLAIN:
            scorer = Linear(design.combine_rows(coefficients), intercept)
        elif degree == 1:
            scorer = Linear(design.combine_rows(coefficients) / n_columns, intercept + float(coefficients.sum()))
        else:
            support = np.flatnonzero(coefficients)
            scorer = Polynomial(
                RowsView(design.matrix, support, design.columns), coefficients[support], intercept, degree
            )
        described = f"{self.penalty_name}={penalties[-1]:g}" + (f" degree={degree}" if degree else "")
        return Fit(scorer, described, float(gram.mean(axis=0) @ coefficients) + intercept)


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
