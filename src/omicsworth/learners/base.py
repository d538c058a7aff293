"""What a learner is given and what it returns."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, column_blocks
from omicsworth.core.matrix import Matrix, RowsView
from omicsworth.core.records import Scorer
from omicsworth.core.threads import map_threads, shared_property
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome

ROWS_PER_TURN = 200


class Design:
    """Some columns of a training fold. Inner folds and grids all slice the one Gram matrix that it holds."""

    def __init__(self, matrix: Matrix, columns: IndexArray, smaller: "Design | None" = None) -> None:
        """`smaller` has a subset of the columns. Adding to its Gram matrix, unlike subtracting, loses no digits."""
        self.matrix, self.columns = matrix, columns
        self._known = (smaller.columns, smaller.gram) if smaller and "gram" in vars(smaller) else None

    @property
    def is_whole(self) -> bool:
        return len(self.columns) == self.matrix.n_columns

    @shared_property
    def gram(self) -> FloatMatrix:
        if self.is_whole:
            return self.matrix.gram
        if self._known is None:
            return self.matrix.gram_of(self.columns)
        known_columns, known_gram = self._known
        return known_gram + self.matrix.gram_of(np.setdiff1d(self.columns, known_columns, assume_unique=True))

    def combine_rows(self, coefficients: FloatVector) -> FloatVector:
        """Xᵀa, with one coefficient for each row of the fold."""
        return self.matrix.combine_rows(coefficients, self.columns)

    @shared_property
    def positions(self) -> IndexArray:
        """Each column's place in `Matrix.take_variables`."""
        return np.cumsum(np.diff(self.matrix.variable[self.columns], prepend=-1) > 0) - 1


class Trial(NamedTuple):
    """A learner's results in one inner fold, with a row for each of its settings.

    Decision values are given less their training mean: under a strong penalty the intercept differs more between
    folds than the scores do between patients, which would ruin whatever pools the folds.
    """

    scores: FloatMatrix
    oob: FloatVector | None = None


class Fit(NamedTuple):
    scorer: Scorer
    setting: str
    mean_score: float = 0.0
    """What a `Trial` leaves out of its scores."""
    oob: FloatVector | None = None


class Learner:
    """Settings are numbered from the simplest model, which wins ties."""

    score_scale: ClassVar[str] = "standard"
    """How other models' scores are given to it: `standard` (mean 0, SD 1) or `probability`."""
    subset_sizes: Sequence[int] | None = None
    """The only sizes to try after an elimination, for a learner that is too slow to try all."""

    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        """Fit every setting on `split.train`, whose outcome is `outcome`, and score `split.held`."""
        raise NotImplementedError

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        """Fit one setting on all rows."""
        raise NotImplementedError


def row_products(values: FloatMatrix, others: FloatMatrix | RowsView) -> FloatMatrix:
    """`values @ others.T` in float64, one row at a time, so that a row's digits never depend on the rows beside it."""

    def some_rows(rows: slice) -> FloatMatrix:
        products = np.zeros((len(values[rows]), len(others)))
        for block in column_blocks(8 * max(len(others), 64), values.shape[1]):
            own, theirs = (np.ascontiguousarray(part, np.float64) for part in (values[rows, block], others[:, block]))
            products += np.matvec(theirs, own)
        return products

    starts = range(0, max(len(values), 1), ROWS_PER_TURN)
    return np.concatenate(map_threads(some_rows, [slice(start, start + ROWS_PER_TURN) for start in starts]))


class Linear(Scorer):
    weights: FloatVector
    intercept: float

    def score(self, values: FloatMatrix) -> FloatVector:
        return row_products(values, self.weights[None])[:, 0] + self.intercept


def without_zero_weights(scorer: Scorer, columns: IndexArray) -> tuple[Scorer, IndexArray]:
    """A column of weight 0 need not be measured."""
    if not isinstance(scorer, Linear):
        return scorer, columns
    used = scorer.weights != 0
    return Linear(scorer.weights[used], scorer.intercept), columns[used]


def linear_fit(design: Design, weights: FloatVector, mean_score: float, setting: str) -> Fit:
    means = design.combine_rows(np.full(design.matrix.n_rows, 1 / design.matrix.n_rows))
    return Fit(Linear(weights, float(mean_score - means @ weights)), setting, float(mean_score))


class Constant(Scorer):
    """The model of a fold in which nothing was selected: the training prevalence."""

    value: float

    def score(self, values: FloatMatrix) -> FloatVector:
        return np.full(len(values), self.value)
