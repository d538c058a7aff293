"""ComBat as a transformer."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from omicsworth.core.arrays import FloatMatrix
from omicsworth.estimators.checks import require
from omicsworth.normalization.combat import batch_moments, fit_combat, group_batches


def _batch_name(value: object) -> str:
    """3 and 3.0 are one batch. None and NaN are an unknown one, whose name is empty."""
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)


class ComBat(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Parametric ComBat that is fitted on some rows and applied to others, each on its own.

    `fit` and `transform` take each row's batch as `batch`. Rows whose batch is missing, or was not seen by `fit`, are
    returned unchanged.

    Parameters
    ----------
    smallest_batch : int, default=1
        Batches with fewer rows than this are pooled into one.

    Attributes
    ----------
    mean_only_ : bool
        Whether only the means are corrected. As in sva, that is so if any batch has a single row.
    batches_ : Batches
        The batches seen by `fit`, and how they were pooled.
    correction_ : BatchCorrection
        The scale and shift of each feature in each batch.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsworth import ComBat
    >>> X = np.random.default_rng(0).normal(size=(200, 10))
    >>> site = np.tile(["north", "south"], 100)
    >>> X[site == "south"] += 3
    >>> combat = ComBat().fit(X[:150], batch=site[:150])
    >>> corrected = combat.transform(X[150:], batch=site[150:])
    >>> difference = corrected[site[150:] == "south"].mean() - corrected[site[150:] == "north"].mean()
    >>> bool(abs(difference) < 0.3)
    True
    """

    def __init__(self, smallest_batch: int = 1) -> None:
        self.smallest_batch = smallest_batch

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, batch: ArrayLike | None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64)
        names = self._names(batch, len(values))
        self.batches_ = group_batches(names, self.smallest_batch)
        moments = batch_moments(values, self.batches_.groups_of(names), len(self.batches_.sizes))
        self.correction_ = fit_combat(moments, self.batches_.sizes)
        self.mean_only_ = self.correction_.mean_only
        return self

    def transform(self, X: ArrayLike, batch: ArrayLike | None = None) -> FloatMatrix:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        require(batch is not None or len(self.batches_.sizes) < 2, "ComBat was fitted on batches: pass `batch`.")
        return self.correction_.apply(values, self.batches_.groups_of(self._names(batch, len(values))))

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, batch: ArrayLike | None = None) -> FloatMatrix:
        return self.fit(X, batch=batch).transform(X, batch=batch)

    @staticmethod
    def _names(batch: ArrayLike | None, n_rows: int) -> list[str]:
        names = [None] * n_rows if batch is None else np.asarray(batch, dtype=object).ravel().tolist()
        require(len(names) == n_rows, f"batch has {len(names)} entries, but X has {n_rows} rows.")
        return [_batch_name(name) for name in names]
