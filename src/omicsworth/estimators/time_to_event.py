"""What the survival estimators share: how they read `y`, and how they are scored."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from omicsworth.core.arrays import FloatMatrix, FloatVector
from omicsworth.estimators.checks import require
from omicsworth.outcomes.survival import Survival

HOW_TO_BUILD = 'Build it with np.rec.fromarrays([status == "dead", months], names="event,time").'


def read_outcome(y: ArrayLike, n_rows: int) -> Survival:
    """From scikit-survival's form. Events must be Booleans, since tables disagree on whether 1 means censored."""
    table = np.asarray(y)
    names = table.dtype.names or ()
    require(
        len(names) == 2 and table.ndim == 1,
        f"y must be a structured array with two fields: the event and then the time. {HOW_TO_BUILD}",
    )
    event = table[names[0]]
    time = table[names[1]]
    require(
        event.dtype.kind == "b",
        f'The first field of y, "{names[0]}", must be True for an event and False for a censoring, but its type is '
        f"{event.dtype}. {HOW_TO_BUILD}",
    )
    require(
        time.dtype.kind in "iuf",
        f'The second field of y, "{names[1]}", must hold the times as numbers, but its type is {time.dtype}.',
    )
    require(len(table) == n_rows, f"y has {len(table)} entries, but X has {n_rows} rows.")
    outcome = Survival.of(event, time)
    outcome.require_pairs()
    return outcome


class SurvivalEstimator(BaseEstimator):
    def predict(self, X: ArrayLike) -> FloatVector:
        raise NotImplementedError

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Harrell's C: the share of comparable pairs in which the patient with the earlier event scores higher.

        An event is compared with every later time and with a censoring at the same time. Equal scores count as half.
        """
        scores = self.predict(X)
        return read_outcome(y, len(scores)).concordance(scores)

    def _training_data(self, X: ArrayLike, y: ArrayLike, dtype: DTypeLike) -> tuple[FloatMatrix, Survival]:
        values = validate_data(self, X, dtype=dtype)
        return values, read_outcome(y, len(values))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
