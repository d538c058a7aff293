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
"""How many patients a thread scores at a time: enough to repay converting the model's own rows to float64."""


class Design:
    """Some columns of a training fold. Inner folds and grids all slice the one Gram matrix that it holds."""

    def __init__(self, matrix: Matrix, columns: IndexArray, smaller: "Design | None" = None) -> None:
        """`smaller` has a subset of the columns. Adding to its Gram matrix, unlike subtracting, loses no digits."""
        self.matrix = matrix
        self.columns = columns
        self._known: tuple[IndexArray, FloatMatrix] | None = None
        if smaller is not None and smaller.has_gram:
            self._known = (smaller.columns, smaller.gram)

    @property
    def has_gram(self) -> bool:
        """Whether the Gram matrix has been computed yet."""
        return "gram" in vars(self)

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
        starts_variable = np.diff(self.matrix.variable[self.columns], prepend=-1) > 0
        return np.cumsum(starts_variable) - 1


class Trial(NamedTuple):
    """How a learner scored the patients that one inner fold held out. Its setting is chosen from these scores."""

    scores: FloatMatrix
    """One row per setting and one column per held-out patient.

    Linear and kernel models subtract their training patients' mean score. Under a strong penalty the intercept differs
    more between folds than the scores do between patients, which would ruin whatever pools the folds.
    """
    oob: FloatVector | None = None
    """From a forest only: each training patient's score among the trees that did not see that patient."""


class Fit(NamedTuple):
    """A learner fitted with one setting on all the training patients."""

    scorer: Scorer
    """The model, which scores new patients."""
    setting: str
    """The setting as tables show it, such as `C=10`."""
    mean_score: float = 0.0
    """Subtract this from the model's scores to put them on the scale of the inner folds' scores.

    It is the training patients' mean score for linear and kernel models, and 0 for the others.
    """
    oob: FloatVector | None = None
    """From a forest only: each training patient's score among the trees that did not see that patient."""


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
            value_block = np.ascontiguousarray(values[rows, block], np.float64)
            other_block = np.ascontiguousarray(others[:, block], np.float64)
            products += np.matvec(other_block, value_block)
        return products

    starts = range(0, max(len(values), 1), ROWS_PER_TURN)
    return np.concatenate(map_threads(some_rows, [slice(start, start + ROWS_PER_TURN) for start in starts]))


class Linear(Scorer):
    weights: FloatVector
    intercept: float

    def score(self, values: FloatMatrix) -> FloatVector:
        return row_products(values, self.weights[None])[:, 0] + self.intercept


def without_zero_weights(scorer: Scorer, columns: IndexArray) -> tuple[Scorer, IndexArray]:
    """A linear model and its columns without those of weight 0, which need not be measured."""
    if not isinstance(scorer, Linear):
        return scorer, columns
    used = scorer.weights != 0
    return Linear(scorer.weights[used], scorer.intercept), columns[used]


def linear_fit(design: Design, weights: FloatVector, mean_score: float, setting: str) -> Fit:
    """The linear model with these weights, whose intercept gives the training rows the mean score `mean_score`."""
    means = design.combine_rows(np.full(design.matrix.n_rows, 1 / design.matrix.n_rows))
    return Fit(Linear(weights, float(mean_score - means @ weights)), setting, float(mean_score))


class Constant(Scorer):
    """The model of a fold in which nothing was selected: the training prevalence."""

    value: float

    def score(self, values: FloatMatrix) -> FloatVector:
        return np.full(len(values), self.value)
