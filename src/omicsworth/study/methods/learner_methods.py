"""The learners: for each its options, its cost and its declaration."""

import math
from typing import Annotated

from pydantic import Field

from omicsworth.study.fields import Count, Grid, Section, Sizes
from omicsworth.study.methods.registry import Method, Work, register

Degrees = Annotated[Sizes, Field(min_length=1)]


class SlowLearnerOptions(Section):
    subset_sizes: Annotated[Sizes, Field(min_length=1)] = [10, 50, 250, 1000]
    """After SVM-RFE, only the sizes nearest to these are tried."""


class ForestOptions(SlowLearnerOptions):
    trees: Count = 500
    """Trees per forest."""
    mtry: Grid = [1.0]
    """Columns tried per node, as multiples of √p. Of several, out-of-bag error picks one."""


def forest_seconds(rows: float, columns: float, trees: int) -> float:
    return trees * rows * math.log2(rows) * (6 + math.sqrt(columns)) * 1.05e-9 + rows * columns * 8e-9


def _forests_seconds(work: Work) -> float:
    """Only the outer fold, one fit in about five, tries more than one `mtry`."""
    forests = 1 + (len(work.options.mtry) - 1) / 5
    return forests * forest_seconds(work.rows, work.columns, work.options.trees)


def _forest_mb(work: Work) -> float:
    """Two copies of the columns that are split on, which are about 100 for each patient."""
    return work.rows * min(100 * work.rows, work.columns) * 8e-6


FOREST = register(
    Method(
        name="forest",
        role="learner",
        label="random forest",
        implementation="learners.forest:ForestLearner",
        options=ForestOptions,
        citation="Breiman L. Mach Learn 2001;45:5-32.",
        seconds=_forests_seconds,
        scratch_mb=_forest_mb,
        records=("Forest",),
        votes=True,
        by_variable=True,
    )
)


class PriorOptions(SlowLearnerOptions):
    variances: Grid = [1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0]
    """The prior variances of a weight to try."""


register(
    Method(
        name="ridge",
        role="learner",
        label="ridge logistic regression",
        implementation="learners.ridge:RidgeLearner",
        options=PriorOptions,
    )
)


register(
    Method(
        name="bayes",
        role="learner",
        label="Bayesian ridge logistic regression",
        implementation="learners.bayes:BayesRidgeLearner",
    )
)


def _lasso_seconds(work: Work) -> float:
    working_set = min(2 * work.rows, work.columns)
    return len(work.options.variances) * work.rows * (work.columns * 1.5e-9 + working_set * 6e-8) + 5e-3


register(
    Method(
        name="lasso",
        role="learner",
        label="lasso logistic regression",
        implementation="learners.lasso:LassoLearner",
        options=PriorOptions,
        seconds=_lasso_seconds,
    )
)


class SvmOptions(Section):
    costs: Grid = [0.01, 0.1, 1.0, 10.0, 100.0]
    """The values of C to try."""


def _svm_seconds(work: Work) -> float:
    return len(work.options.costs) * work.rows**2 * 1.5e-8


register(
    Method(
        name="svm",
        role="learner",
        label="linear SVM",
        implementation="learners.kernel_machines:SvmLearner",
        options=SvmOptions,
        seconds=_svm_seconds,
    )
)


class PolynomialSvmOptions(SvmOptions):
    degrees: Degrees = [1, 2, 3]
    """The degrees d of (x·x'/p + 1)^d to try."""


register(
    Method(
        name="poly_svm",
        role="learner",
        label="polynomial SVM",
        implementation="learners.kernel_machines:SvmLearner",
        options=PolynomialSvmOptions,
        seconds=lambda work: len(work.options.degrees) * _svm_seconds(work),
        records=("Polynomial",),
    )
)


class KernelRidgeOptions(Section):
    ridges: Grid = [1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1.0]
    """The values of λ to try."""
    degrees: Degrees = [1, 2, 3]
    """The degrees d of (x·x'/p + 1)^d to try."""


register(
    Method(
        name="kernel_ridge",
        role="learner",
        label="kernel ridge regression",
        implementation="learners.kernel_machines:KernelRidgeLearner",
        options=KernelRidgeOptions,
        seconds=lambda work: len(work.options.degrees) * (work.rows**3 * 4e-11 + work.rows**2 * 2e-8),
        records=("Polynomial",),
    )
)


def _estimator_seconds(work: Work) -> float:
    """A guess, as for gradient boosting. A job that runs out of time is retried with more."""
    n_settings = math.prod(len(values) for values in work.options.grid.values())
    return n_settings * (0.1 + work.rows * work.columns * 1e-5)


ESTIMATOR = register(
    Method(
        name="estimator",
        role="learner",
        label="the user's learner",
        implementation="learners.foreign:EstimatorLearner",
        seconds=_estimator_seconds,
        scratch_mb=lambda work: work.rows * work.columns * 3.2e-5,
        is_foreign=True,
    )
)
