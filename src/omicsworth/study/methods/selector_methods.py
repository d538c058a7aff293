"""The selectors: for each its options, its cost and its declaration. A filter is a selector that tests each feature."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from omicsworth.study.fields import Count, Positive, Section
from omicsworth.study.methods.learner_methods import forest_seconds
from omicsworth.study.methods.registry import Method, Work, gram_seconds, register

_MDFS = "Mnich K, Rudnicki WR. Inf Sci 2020;524:277-297."

KEEP_ALL = register(
    Method(
        name="all",
        role="selector",
        label="all features",
        implementation="selection.subsets:KeepAll",
        seconds=lambda work: 0.0,
    )
)


def _pass_seconds(work: Work) -> float:
    return work.rows * work.columns * 6e-9


register(
    Method(
        name="utest",
        role="filter",
        label="U-test",
        implementation="selection.filters:UTestFilter",
        seconds=_pass_seconds,
    )
)


class MdfsOptions(Section):
    divisions: Annotated[Count, Field(le=15)] = 1
    """Thresholds per feature. A feature with at most five values uses those as its bins."""
    discretizations: Count = 1
    """Random sets of thresholds, over which the largest gain is taken."""
    range: Annotated[float, Field(ge=0, le=1)] | None = None
    """How far bin sizes may stray from equal. By default 0 for one discretization, and otherwise as far as is safe."""
    pseudo_count: Positive = 0.25
    """Added to the smaller class in every cell."""
    contrast_share: Positive = 0.1
    """Shuffled contrasts per feature, for fitting the p-values. There are at least 30."""

    @model_validator(mode="after")
    def _draws_differ(self) -> Self:
        if self.range == 0 and self.discretizations > 1:
            raise ValueError("with `range: 0` all discretizations are the same; use one, or a range above 0")
        return self


register(
    Method(
        name="mdfs1d",
        role="filter",
        label="MDFS-1D",
        implementation="selection.filters:MdfsFilter",
        options=MdfsOptions,
        citation=_MDFS,
        seconds=lambda work: work.options.discretizations * _pass_seconds(work),
    )
)


def _pairs_seconds(work: Work) -> float:
    cells = work.columns**2 * 0.6 * (work.options.divisions + 1) ** 2
    return work.options.discretizations * (_pass_seconds(work) + cells * (0.4e-9 + work.rows * 2e-13))


register(
    Method(
        name="mdfs2d",
        role="filter",
        label="MDFS-2D",
        implementation="selection.filters:PairFilter",
        options=MdfsOptions,
        citation=_MDFS,
        seconds=_pairs_seconds,
    )
)


class BorutaOptions(Section):
    trees: Count = 500
    """Trees per forest."""
    level: Annotated[float, Field(gt=0, lt=0.5)] = 0.01
    """The level of the Bonferroni-corrected binomial tests."""
    max_runs: Annotated[Count, Field(gt=10)] = 100
    """One more than the largest number of forests."""
    rough_fix: bool = False
    """Settle the features that are still tentative by their median importance."""


def _boruta_seconds(work: Work) -> float:
    """About 70% of the runs are needed. Shadows double the columns, and importances add half to each forest."""
    return 0.7 * work.options.max_runs * 1.5 * forest_seconds(work.rows, 2 * work.columns, work.options.trees)


BORUTA = register(
    Method(
        name="boruta",
        role="selector",
        label="Boruta",
        implementation="selection.boruta:BorutaSelector",
        options=BorutaOptions,
        citation="Kursa MB, Rudnicki WR. J Stat Softw 2010;36(11):1-13.",
        seconds=_boruta_seconds,
        by_variable=True,
    )
)


class SvmRfeOptions(Section):
    step: Annotated[float, Field(ge=0.01, lt=1)] = 0.5
    """The fraction of the remaining features that each round drops."""
    cost: Positive = 1.0
    """The SVM's C."""


def _svmrfe_seconds(work: Work) -> float:
    weights = work.rows * work.columns * 1e-9 / work.options.step
    solving = math.log(work.columns + 1) / work.options.step * work.rows**2 * 2e-8
    return 1.3 * gram_seconds(work.rows, work.columns) + weights + solving


def _svmrfe_sizes(work: Work) -> list[float]:
    kept = 1 - work.options.step
    n_rounds = int(math.log(work.columns, 1 / kept)) + 1
    return [work.columns * kept**turn for turn in range(n_rounds)]


register(
    Method(
        name="svmrfe",
        role="selector",
        label="SVM-RFE",
        implementation="selection.svmrfe:SvmRfeSelector",
        options=SvmRfeOptions,
        citation="Guyon I, Weston J, Barnhill S, Vapnik V. Mach Learn 2002;46:389-422.",
        seconds=_svmrfe_seconds,
        eliminates=_svmrfe_sizes,
    )
)
