"""Penalised Cox models as estimators."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted, validate_data

from omicsworth.core.arrays import FloatMatrix, FloatVector, IndexArray, column_blocks
from omicsworth.core.matrix import Matrix
from omicsworth.core.threads import use_threads
from omicsworth.estimators.checks import require, require_count, seed_of
from omicsworth.estimators.time_to_event import SurvivalEstimator
from omicsworth.learners.base import Design, Linear
from omicsworth.learners.cox import LassoPath, RidgePath
from omicsworth.outcomes.folds import assign_folds, splits_of
from omicsworth.outcomes.survival import Survival


def _centred(values: FloatMatrix, standardize: bool) -> tuple[Matrix, FloatVector]:
    """The matrix to fit on, and what each column was divided by. Centring comes before rounding to single precision."""
    columns = np.empty(values.shape[::-1], np.float32)
    scales = np.ones(len(columns))
    for block in column_blocks(16 * len(values), len(columns)):
        # Taking off the first row leaves a constant column exactly 0, which taking off its mean need not.
        deviations = values[:, block] - values[0, block]
        deviations -= deviations.mean(axis=0)
        if standardize:
            spreads = np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / len(values))
            scales[block] = np.where(spreads > 0, spreads, 1)
            deviations /= scales[block]
        columns[block] = deviations.T
    return Matrix.of(columns.T), scales


class _CoxModel(SurvivalEstimator):
    _path_type: ClassVar[type[RidgePath] | type[LassoPath]]

    def __init__(
        self,
        alpha: ArrayLike | None = None,
        *,
        n_alphas: int = 100,
        cv: Any = 5,
        standardize: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.n_alphas = n_alphas
        self.cv = cv
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, outcome = self._training_data(X, y, np.float64)
        matrix, scales = _centred(values, self.standardize)
        with use_threads(effective_n_jobs(self.n_jobs)):
            path = self._path_type(Design(matrix, matrix.columns), outcome)
            try:
                self._choose_penalty(path, values, outcome)
                self.coef_ = path.weights(self.alpha_) / scales
            except FloatingPointError as error:
                raise ValueError(f"{error} Use a larger alpha, or standardize=True.") from None
        self.intercept_ = -float(values.mean(axis=0) @ self.coef_)
        self.baseline_hazard_ = outcome.baseline_hazard(values @ self.coef_ + self.intercept_)
        return self

    def _choose_penalty(self, path: RidgePath | LassoPath, values: FloatMatrix, outcome: Survival) -> None:
        if self.alpha is None:
            require_count("n_alphas", self.n_alphas, least=2)
            candidates = path.penalties(self.n_alphas)
        else:
            candidates = self._given_penalties()
        if len(candidates) == 1:
            self.cv_loss_ = np.array([np.nan])
        else:
            self.cv_loss_ = path.losses(candidates, self._training_rows(values, outcome), may_stop=self.alpha is None)
        self.alphas_ = candidates[: len(self.cv_loss_)]
        self.alpha_ = float(self.alphas_[self.cv_loss_.argmin()])

    def _given_penalties(self) -> FloatVector:
        given = np.ravel(np.asarray(self.alpha))
        is_valid = given.dtype.kind in "iuf" and len(given) > 0 and bool((np.isfinite(given) & (given > 0)).all())
        require(is_valid, f"alpha must be None, a positive number or a list of them, not {self.alpha!r}.")
        return np.unique(given.astype(np.float64))[::-1]

    def _training_rows(self, values: FloatMatrix, outcome: Survival) -> list[IndexArray]:
        """Of each fold."""
        if not isinstance(self.cv, Integral):
            rows = np.arange(len(outcome))
            trains = [rows[train] for train, _ in check_cv(self.cv).split(values, outcome.strata)]
            require(len(trains) > 0, "cv gave no folds. Pass a list, since a generator can be used only once.")
            require(all(outcome.event[train].any() for train in trains), "cv gave training rows without any event.")
            return trains
        require_count("cv", self.cv, least=2)
        n_events = int(outcome.event.sum())
        require(
            n_events >= int(self.cv),
            f"{self.cv} folds need as many events, but y has {n_events}. Lower cv, or give one alpha.",
        )
        # Numbered by time, so that the order of the rows matters only among tied ones.
        patients = np.argsort(outcome.time_order)
        folds = assign_folds(outcome.strata, patients, int(self.cv), seed_of(self.random_state))
        return [split.train for split in splits_of(folds)]

    def predict(self, X: ArrayLike) -> FloatVector:
        """Risk scores: the log hazard ratio against the mean training patient. Higher is earlier."""
        check_is_fitted(self, "coef_")
        values = validate_data(self, X, dtype=np.float64, reset=False)
        return Linear(self.coef_, self.intercept_).score(values)

    def predict_risk(self, X: ArrayLike, times: ArrayLike) -> FloatMatrix:
        """The chance of the event at or before each time, from Breslow's baseline hazard.

        A model without weights gives the training patients' Kaplan-Meier risk. If other events prevent this one and
        were given as censorings, the real risk is lower than this.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The patients.
        times : float or array-like of shape (n_times,)
            In the unit of `y`, and no later than the longest follow-up of a training patient.

        Returns
        -------
        ndarray of shape (n_samples, n_times)
        """
        scores = self.predict(X)
        return self.baseline_hazard_.risks(scores, np.ravel(np.asarray(times, np.float64)))


class CoxRidge(_CoxModel):
    """Cox's model with an L2 penalty, which cross-validation chooses by default.

    It minimises −log L + alpha·‖w‖²/2, where L is the partial likelihood with Breslow's ties. That is the `alpha` of
    scikit-survival's `CoxPHSurvivalAnalysis`, and glmnet's λ times the number of patients.

    `y` is as in scikit-survival: a structured array whose first field is True for an event and False for a censoring,
    and whose second is the time, which may be 0. `X` has no missing values.

    Parameters
    ----------
    alpha : float, array-like or None, default=None
        The penalty, or several to choose from. None chooses among `n_alphas`, which give a patient's score a prior
        variance from 0.0001 to 100.
    n_alphas : int, default=100
        The number of penalties to try if `alpha` is None.
    cv : int, splitter or list of (train, test) rows, default=5
        The folds that choose the penalty. A number makes that many, stratified by event.
    standardize : bool, default=True
        Whether the penalty is on features scaled to a standard deviation of 1, so that their units do not matter.
        The scales come from all the rows given to `fit`, and are the same in each of its folds.
    random_state : int, RandomState or None, default=0
        Seeds the folds, if `cv` is a number.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 all cores. The result does not depend on it.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The log hazard ratios, per unit of each feature as given.
    intercept_ : float
        What `predict` adds to `X @ coef_`, so that the training patients' mean score is 0.
    alpha_ : float
        The penalty that was used.
    alphas_ : ndarray of shape (n_tried,)
        The penalties that were tried, from the strongest.
    cv_loss_ : ndarray of shape (n_tried,)
        The cross-validated −log L of each, or NaN if there was only one. Its minimum is optimistic.
    baseline_hazard_ : BaselineHazard
        The cumulative hazard at a score of 0, which `predict_risk` uses.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsworth import CoxRidge
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 10))
    >>> months = rng.exponential(24 * np.exp(-X[:, 0]))
    >>> y = np.rec.fromarrays([months < 60, months.clip(max=60)], names="event,time")
    >>> model = CoxRidge().fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.65
    True
    >>> model.predict_risk(X[200:], times=[12, 36]).shape
    (100, 2)
    """

    _path_type = RidgePath


class CoxLasso(_CoxModel):
    """Cox's model with an L1 penalty, which cross-validation chooses by default.

    It minimises −log(L)/n + alpha·‖w‖₁, where L is the partial likelihood with Breslow's ties and n the number of
    patients. That is glmnet's λ, and the `alphas` of scikit-survival's `CoxnetSurvivalAnalysis` at `l1_ratio=1`.

    `y` is as in scikit-survival: a structured array whose first field is True for an event and False for a censoring,
    and whose second is the time, which may be 0. `X` has no missing values.

    Parameters
    ----------
    alpha : float, array-like or None, default=None
        The penalty, or several to choose from. None goes down from the weakest penalty that selects nothing, towards a
        hundredth of it, or a thousandth if patients outnumber features. It stops once ten in a row have a `cv_loss_`
        more than 10 above the lowest. Penalties that are given are all tried.
    n_alphas : int, default=100
        The most penalties to try if `alpha` is None.
    cv : int, splitter or list of (train, test) rows, default=5
        The folds that choose the penalty. A number makes that many, stratified by event.
    standardize : bool, default=True
        Whether the penalty is on features scaled to a standard deviation of 1, so that their units do not matter.
        The scales come from all the rows given to `fit`, and are the same in each of its folds.
    random_state : int, RandomState or None, default=0
        Seeds the folds, if `cv` is a number.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 all cores. The result does not depend on it.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The log hazard ratios, per unit of each feature as given. If all are 0, `score` is 0.5.
    intercept_ : float
        What `predict` adds to `X @ coef_`, so that the training patients' mean score is 0.
    alpha_ : float
        The penalty that was used.
    alphas_ : ndarray of shape (n_tried,)
        The penalties that were tried, from the strongest.
    cv_loss_ : ndarray of shape (n_tried,)
        The cross-validated −log L of each, or NaN if there was only one. Its minimum is optimistic.
    baseline_hazard_ : BaselineHazard
        The cumulative hazard at a score of 0, which `predict_risk` uses.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsworth import CoxLasso
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 500))
    >>> months = rng.exponential(24 * np.exp(X[:, 5] - X[:, 2]))
    >>> y = np.rec.fromarrays([months < 60, months.clip(max=60)], names="event,time")
    >>> model = CoxLasso().fit(X, y)
    >>> np.flatnonzero(abs(model.coef_) > 0.3).tolist()
    [2, 5]
    """

    _path_type = LassoPath
