"""The forest and the feature selectors for two classes."""

from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from omicsworth.core.arrays import Array, FloatMatrix, Labels, Mask
from omicsworth.core.matrix import Matrix
from omicsworth.core.ranks import dense_ranks
from omicsworth.core.threads import use_threads
from omicsworth.estimators.checks import features_per_node, require, seed_of
from omicsworth.learners.forest import grow_forest
from omicsworth.outcomes.binary import Binary
from omicsworth.selection.boruta import CONFIRMED, TENTATIVE, BorutaSelector
from omicsworth.selection.mdfs import MdfsTest
from omicsworth.selection.sgof import sgof_adjusted, sgof_discoveries
from omicsworth.selection.svmrfe import SvmRfeSelector


class _TwoClassEstimator(BaseEstimator):
    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatMatrix, Labels]:
        values, classes = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(classes)
        self.classes_, labels = np.unique(classes, return_inverse=True)
        n_classes = len(self.classes_)
        require(n_classes == 2, f"Only binary classification is supported. y has {n_classes} class(es).")
        return values, labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class _Selector(SelectorMixin, _TwoClassEstimator):
    support_: Mask

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_


class RandomForest(ClassifierMixin, _TwoClassEstimator):
    """Breiman's forest for two classes: exact Gini splits, fully grown trees and one hard vote per tree.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees.
    max_features : int or "sqrt", default="sqrt"
        The number of features tried at each node. "sqrt" is the square root of their number, rounded down.
    random_state : int, RandomState or None, default=None
        Seeds the bootstrap samples and the features tried.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 all cores. The result does not depend on it.

    Attributes
    ----------
    oob_decision_function_ : ndarray of shape (n_samples, 2)
        Each training row's share of votes for each class, among the trees that did not see it.
    oob_score_ : float
        The accuracy of those votes.
    forest_ : Forest
        The trees, as plain arrays.
    classes_ : ndarray of shape (2,)
        The two classes, sorted.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsworth import RandomForest
    >>> X = np.random.default_rng(0).normal(size=(200, 10))
    >>> y = np.where(X[:, 0] > 0, "died", "alive")
    >>> forest = RandomForest(100, random_state=0).fit(X, y)
    >>> forest.oob_score_ > 0.9
    True
    >>> forest.predict([[2] + [0] * 9, [-2] + [0] * 9]).tolist()
    ['died', 'alive']
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: int | str = "sqrt",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training_data(X, y)
        mtry = features_per_node(self.max_features, values.shape[1])
        require(self.n_estimators >= 1, "n_estimators must be at least 1.")
        with use_threads(effective_n_jobs(self.n_jobs)):
            self.forest_, oob = grow_forest(values, labels, seed_of(self.random_state), self.n_estimators, mtry)
        self.oob_decision_function_ = np.column_stack([1 - oob, oob])
        self.oob_score_ = float(np.mean((oob > 0.5) == labels))
        return self

    def predict_proba(self, X: ArrayLike) -> FloatMatrix:
        check_is_fitted(self)
        votes = self.forest_.score(validate_data(self, X, dtype=np.float32, reset=False))
        return np.column_stack([1 - votes, votes])

    def predict(self, X: ArrayLike) -> Array:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class MDFS(_Selector):
    """Select features by their information gain about the class, alone or given the best partner.

    Parameters
    ----------
    dimensions : {1, 2}, default=1
        1 tests each feature alone. 2 tests it beside every other, which also finds interactions.
    divisions : int, default=1
        The number of thresholds at which a feature is cut, from 1 to 15.
    discretizations : int, default=1
        How often the thresholds are drawn. A feature keeps its largest gain.
    range : float or None, default=None
        How much the bins' sizes may differ, from 0 to 1. None means equal bins for one discretization, and for
        several the widest spread that leaves about three rows in the smallest cell.
    pseudo_count : float, default=0.25
        Added to the smaller class in every cell, and in proportion to the larger.
    contrast_share : float, default=0.1
        The number of shuffled copies to which the null distribution is fitted, as a share of the features. At least
        30 are made. One dimension with one discretization needs none.
    own_levels : bool, default=True
        Whether a feature of up to five values gets one bin for each. If not, it is cut at quantiles like any other,
        as in the MDFS package for R.
    level : float, default=0.05
        The level of the SGoF procedure, whose discoveries are selected. It is a screen, and does not control the FDR.
    random_state : int, RandomState or None, default=0
        Seeds the thresholds and the shuffled copies.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 all cores. The result does not depend on it.

    Attributes
    ----------
    statistic_ : ndarray of shape (n_features,)
        The information gains, in bits × rows.
    pvalues_ : ndarray of shape (n_features,)
        Their p-values.
    adjusted_pvalues_ : ndarray of shape (n_features,)
        The SGoF-adjusted p-values.
    support_ : ndarray of shape (n_features,)
        Whether each feature is selected.
    classes_ : ndarray of shape (2,)
        The two classes, sorted.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsworth import MDFS
    >>> X = np.random.default_rng(0).normal(size=(200, 10))
    >>> y = X[:, 2] * X[:, 5] > 0  # Neither feature tells anything alone.
    >>> pairs = MDFS(dimensions=2).fit(X, y)
    >>> np.flatnonzero(pairs.pvalues_ < 1e-6).tolist()
    [2, 5]
    """

    def __init__(
        self,
        dimensions: int = 1,
        *,
        divisions: int = 1,
        discretizations: int = 1,
        range: float | None = None,
        pseudo_count: float = 0.25,
        contrast_share: float = 0.1,
        own_levels: bool = True,
        level: float = 0.05,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.dimensions = dimensions
        self.divisions = divisions
        self.discretizations = discretizations
        self.range = range
        self.pseudo_count = pseudo_count
        self.contrast_share = contrast_share
        self.own_levels = own_levels
        self.level = level
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training_data(X, y)
        test = MdfsTest(**{name: getattr(self, name) for name in MdfsTest.__dataclass_fields__})
        with use_threads(effective_n_jobs(self.n_jobs)):
            ranks = dense_ranks(values)
            self.statistic_, self.pvalues_ = test.run(ranks, np.arange(len(labels)), labels, seed_of(self.random_state))
        self.support_ = sgof_discoveries(self.pvalues_, self.level)
        return self

    @property
    def adjusted_pvalues_(self) -> Array:
        return sgof_adjusted(self.pvalues_)


class Boruta(_Selector):
    """Select the features whose out-of-bag permutation importance keeps beating that of shuffled copies.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees in each forest.
    level : float, default=0.01
        The level of the binomial tests that confirm and reject features, with Bonferroni's correction.
    max_runs : int, default=100
        At most `max_runs` − 1 forests are grown, as in the Boruta package for R. It must exceed 10.
    rough_fix : bool, default=False
        Whether to settle each feature that is still tentative, by comparing its median importance with that of the
        best shuffled copy.
    random_state : int, RandomState or None, default=None
        Seeds the shuffles and the forests.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 all cores. The result does not depend on it.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        Whether each feature is confirmed, and so selected.
    support_weak_ : ndarray of shape (n_features,)
        Whether each feature is still tentative.
    classes_ : ndarray of shape (2,)
        The two classes, sorted.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsworth import Boruta
    >>> X = np.random.default_rng(0).normal(size=(200, 10))
    >>> y = X[:, 2] + X[:, 5] > 0
    >>> Boruta(100, random_state=0).fit(X, y).get_support(indices=True).tolist()
    [2, 5]
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        level: float = 0.01,
        max_runs: int = 100,
        rough_fix: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.level = level
        self.max_runs = max_runs
        self.rough_fix = rough_fix
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training_data(X, y)
        require(self.max_runs > 10 and self.n_estimators >= 1, "max_runs must exceed 10, and n_estimators 0.")
        selector = BorutaSelector(self.n_estimators, self.level, self.max_runs, self.rough_fix)
        with use_threads(effective_n_jobs(self.n_jobs)):
            decision = selector.run(values, labels, seed_of(self.random_state))
        self.support_ = decision == CONFIRMED
        self.support_weak_ = decision == TENTATIVE
        return self


class SVMRFE(_Selector):
    """Recursive elimination by a linear SVM's weights. Scale the features first.

    Parameters
    ----------
    n_features_to_select : int, default=50
        The number of features at which the elimination stops.
    step : float, default=0.2
        The fraction of the remaining features that each round drops. At least one is dropped.
    C : float, default=1.0
        The SVM's cost of a margin violation.

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features,)
        1 for the selected features, and higher for those dropped earlier.
    support_ : ndarray of shape (n_features,)
        Whether each feature is selected.
    classes_ : ndarray of shape (2,)
        The two classes, sorted.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsworth import SVMRFE
    >>> X = np.random.default_rng(0).normal(size=(200, 10))
    >>> y = X[:, 2] + X[:, 5] > 0
    >>> SVMRFE(2).fit(X, y).get_support(indices=True).tolist()
    [2, 5]
    """

    def __init__(self, n_features_to_select: int = 50, *, step: float = 0.2, C: float = 1.0) -> None:
        self.n_features_to_select = n_features_to_select
        self.step = step
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training_data(X, y)
        require(0 < self.step < 1, "step is the fraction dropped in each round, between 0 and 1.")
        require(self.n_features_to_select >= 1 and self.C > 0, "n_features_to_select and C must be positive.")
        selector = SvmRfeSelector(self.step, self.C, self.n_features_to_select)
        self.ranking_ = selector.select(Matrix.of(values), np.arange(len(labels)), Binary.of(labels), seed=0).entry + 1
        self.support_ = self.ranking_ == 1
        return self
