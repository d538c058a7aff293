"""The survival forest as an estimator."""

from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from omicsworth.core.arrays import FloatVector
from omicsworth.core.threads import use_threads
from omicsworth.estimators.checks import features_per_node, require, require_count, seed_of
from omicsworth.estimators.time_to_event import SurvivalEstimator
from omicsworth.learners.log_rank import grow_survival_forest


class SurvivalForest(SurvivalEstimator):
    """A random survival forest on bootstrap samples, which tries every cut by the fast log-rank rule.

    `y` is as in scikit-survival: a structured array whose first field is True for an event and False for a censoring,
    and whose second is the time, which may be 0. `X` has no missing values, and at most 65,535 rows.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees.
    max_features : int or "sqrt", default="sqrt"
        The number of features tried at each node. "sqrt" is the square root of their number, rounded down.
    min_samples_leaf : int, default=15
        The fewest rows in a leaf. A row counts as often as the bootstrap drew it.
    random_state : int, RandomState or None, default=None
        Seeds the bootstrap samples and the features tried.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 all cores. The result does not depend on it.

    Attributes
    ----------
    oob_prediction_ : ndarray of shape (n_samples,)
        Each training row's risk score among the trees that did not see it, or NaN if all did.
    oob_score_ : float
        Harrell's C of those scores, or NaN if no two of them can be compared.
    forest_ : HazardForest
        The trees, as plain arrays.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsworth import SurvivalForest
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 10))
    >>> months = rng.exponential(24 * np.exp(-X[:, 0]))
    >>> y = np.rec.fromarrays([months < 60, months.clip(max=60)], names="event,time")
    >>> forest = SurvivalForest(100, random_state=0).fit(X, y)
    >>> forest.oob_score_ > 0.6
    True
    >>> high, low = forest.predict([[2] + [0] * 9, [-2] + [0] * 9])
    >>> bool(high > low)
    True
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: int | str = "sqrt",
        min_samples_leaf: int = 15,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, outcome = self._training_data(X, y, np.float32)
        require_count("n_estimators", self.n_estimators, least=1)
        require_count("min_samples_leaf", self.min_samples_leaf, least=1)
        require(
            len(values) >= 2 * self.min_samples_leaf,
            f"No tree can split {len(values)} rows into leaves of {self.min_samples_leaf}. Lower min_samples_leaf.",
        )
        with use_threads(effective_n_jobs(self.n_jobs)):
            self.forest_, self.oob_prediction_ = grow_survival_forest(
                values,
                outcome,
                seed=seed_of(self.random_state),
                trees=self.n_estimators,
                mtry=features_per_node(self.max_features, values.shape[1]),
                smallest_leaf=int(self.min_samples_leaf),
            )
        is_scored = ~np.isnan(self.oob_prediction_)
        scored = outcome.take(is_scored)
        self.oob_score_ = scored.concordance(self.oob_prediction_[is_scored]) if scored.n_pairs else np.nan
        return self

    def predict(self, X: ArrayLike) -> FloatVector:
        """Risk scores: the cumulative hazard, averaged over the training events' distinct times. Higher is earlier."""
        check_is_fitted(self, "forest_")
        return self.forest_.score(validate_data(self, X, dtype=np.float32, reset=False))
