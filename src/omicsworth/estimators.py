"""scikit-learn estimators over the same code that the workflow runs."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from omicsworth.core.arrays import Array, FloatMatrix, Labels, Mask
from omicsworth.core.matrix import Matrix
from omicsworth.core.ranks import dense_ranks
from omicsworth.core.threads import use_threads
from omicsworth.learners.forest import default_mtry, grow_forest
from omicsworth.normalization.combat import batch_moments, fit_combat, group_batches
from omicsworth.outcomes.binary import Binary
from omicsworth.selection.boruta import CONFIRMED, TENTATIVE, BorutaSelector
from omicsworth.selection.mdfs import MdfsTest
from omicsworth.selection.sgof import sgof_adjusted, sgof_discoveries
from omicsworth.selection.svmrfe import SvmRfeSelector


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


class _TwoClassEstimator(BaseEstimator):
    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatMatrix, Labels]:
        values, classes = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(classes)
        self.classes_, labels = np.unique(classes, return_inverse=True)
        _require(
            len(self.classes_) == 2, f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
        )
        return values, labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required, tags.classifier_tags = True, ClassifierTags(multi_class=False)
        return tags


class _Selector(SelectorMixin, _TwoClassEstimator):
    support_: Mask

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_


class RandomForest(ClassifierMixin, _TwoClassEstimator):
    """Breiman's forest for two classes: exact Gini splits, fully grown trees and one hard vote per tree.

    `max_features` is the number of columns tried at a node, or "sqrt". `oob_decision_function_` holds each training
    row's votes among the trees that did not see it, and `oob_score_` their accuracy.
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: int | str = "sqrt",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators, self.max_features = n_estimators, max_features
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training_data(X, y)
        mtry: Any = default_mtry(values.shape[1]) if self.max_features == "sqrt" else self.max_features
        _require(
            isinstance(mtry, Integral) and 0 < int(mtry) <= values.shape[1],
            'max_features must be "sqrt" or a number of columns.',
        )
        _require(self.n_estimators >= 1, "n_estimators must be at least 1.")
        with use_threads(effective_n_jobs(self.n_jobs)):
            self.forest_, oob = grow_forest(values, labels, _seed(self.random_state), self.n_estimators, int(mtry))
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

    `statistic_` holds the gains in bits × rows, `pvalues_` their p-values and `adjusted_pvalues_` the SGoF-adjusted
    ones. The SGoF discoveries at `level` are selected. With `own_levels=False`, features of few values are cut at
    quantiles like any other, as in the MDFS package for R.
    """

    def __init__(
        self, dimensions: int = 1, *, divisions: int = 1, discretizations: int = 1, range: float | None = None,
        pseudo_count: float = 0.25, contrast_share: float = 0.1, own_levels: bool = True, level: float = 0.05,
        random_state: Any = 0, n_jobs: int | None = None,
    ) -> None:  # fmt: skip
        self.dimensions, self.divisions, self.discretizations, self.range = (
            dimensions,
            divisions,
            discretizations,
            range,
        )
        self.pseudo_count, self.contrast_share, self.own_levels = pseudo_count, contrast_share, own_levels
        self.level, self.random_state, self.n_jobs = level, random_state, n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training_data(X, y)
        test = MdfsTest(**{name: getattr(self, name) for name in MdfsTest.__dataclass_fields__})
        with use_threads(effective_n_jobs(self.n_jobs)):
            self.statistic_, self.pvalues_ = test.run(
                dense_ranks(values), np.arange(len(labels)), labels, _seed(self.random_state)
            )
        self.support_ = sgof_discoveries(self.pvalues_, self.level)
        return self

    @property
    def adjusted_pvalues_(self) -> Array:
        return sgof_adjusted(self.pvalues_)


class Boruta(_Selector):
    """Select the features whose out-of-bag permutation importance keeps beating that of shuffled copies.

    `support_` marks the confirmed features, and `support_weak_` those still tentative after `max_runs` − 1 forests.
    """

    def __init__(
        self, n_estimators: int = 500, *, level: float = 0.01, max_runs: int = 100, rough_fix: bool = False,
        random_state: Any = None, n_jobs: int | None = None,
    ) -> None:  # fmt: skip
        self.n_estimators, self.level, self.max_runs, self.rough_fix = n_estimators, level, max_runs, rough_fix
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training_data(X, y)
        _require(self.max_runs > 10 and self.n_estimators >= 1, "max_runs must exceed 10, and n_estimators 0.")
        selector = BorutaSelector(self.n_estimators, self.level, self.max_runs, self.rough_fix)
        with use_threads(effective_n_jobs(self.n_jobs)):
            decision = selector.run(values, labels, _seed(self.random_state))
        self.support_, self.support_weak_ = decision == CONFIRMED, decision == TENTATIVE
        return self


class SVMRFE(_Selector):
    """Recursive elimination by a linear SVM's weights. Scale the features first.

    Each round drops the fraction `step` of the remaining features. `ranking_` is 1 for the selected features, and
    higher for those dropped earlier.
    """

    def __init__(self, n_features_to_select: int = 50, *, step: float = 0.2, C: float = 1.0) -> None:
        self.n_features_to_select, self.step, self.C = n_features_to_select, step, C

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = self._training_data(X, y)
        _require(0 < self.step < 1, "step is the fraction dropped in each round, between 0 and 1.")
        _require(self.n_features_to_select >= 1 and self.C > 0, "n_features_to_select and C must be positive.")
        selector = SvmRfeSelector(self.step, self.C, self.n_features_to_select)
        self.ranking_ = selector.select(Matrix.of(values), np.arange(len(labels)), Binary.of(labels), seed=0).entry + 1
        self.support_ = self.ranking_ == 1
        return self


class ComBat(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Parametric ComBat that is fitted on some rows and applied to others, each on its own.

    Rows of a batch that `fit` did not see are returned unchanged. Batches with fewer than `smallest_batch` rows are
    pooled. As in sva, a batch of one row makes the correction mean-only, which `mean_only_` reports.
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
        _require(batch is not None or len(self.batches_.sizes) < 2, "ComBat was fitted on batches: pass `batch`.")
        return self.correction_.apply(values, self.batches_.groups_of(self._names(batch, len(values))))

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, batch: ArrayLike | None = None) -> FloatMatrix:
        return self.fit(X, batch=batch).transform(X, batch=batch)

    @staticmethod
    def _names(batch: ArrayLike | None, n_rows: int) -> list[str]:
        """3 and 3.0 are one batch; None and NaN are an unknown one."""
        names = [None] * n_rows if batch is None else np.asarray(batch, dtype=object).ravel().tolist()
        _require(len(names) == n_rows, f"batch has {len(names)} entries, but X has {n_rows} rows.")
        return [
            ""
            if name is None or str(name) in ("nan", "<NA>")
            else str(name).removesuffix(".0")
            if isinstance(name, float)
            else str(name)
            for name in names
        ]
