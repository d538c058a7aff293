"""The ways to combine modalities: for each its options, its cost and its declaration."""

import math
from typing import Annotated

from pydantic import Field

from omicsworth.study.fields import Grid, OneOrMore, Section
from omicsworth.study.methods.learner_methods import SvmOptions
from omicsworth.study.methods.registry import Method, Work, register

_FUSION_RECORDS = ("Fusion", "ClinicalTerm", "CosineTerm")


class LsSvmOptions(Section):
    gammas: Grid = [1e-2, 0.1, 1.0, 10.0, 100.0, 1e3, 1e4]
    """The values of γ to try."""
    weight_steps: Annotated[int, Field(ge=0, le=10)] = 4
    """Besides equal kernel weights, try all multiples of one over this."""


def _lssvm_seconds(work: Work) -> float:
    n_kernels = int(work.columns)
    n_mixtures = math.comb(work.options.weight_steps + n_kernels - 1, n_kernels - 1)
    return n_mixtures * (work.rows**3 * 4e-11 + work.rows**2 * 3e-8)


register(
    Method(
        name="lssvm",
        role="kernel",
        label="LS-SVM kernel fusion",
        implementation="integration.fusion:LsSvmFusion",
        options=LsSvmOptions,
        seconds=_lssvm_seconds,
        records=_FUSION_RECORDS,
        by_variable=True,
    )
)


register(
    Method(
        name="mkl",
        role="kernel",
        label="multiple kernel learning",
        implementation="integration.fusion:MultipleKernelSvm",
        options=SvmOptions,
        seconds=lambda work: len(work.options.costs) * 40 * work.rows**2 * work.columns * 2e-9,
        records=_FUSION_RECORDS,
        by_variable=True,
    )
)


CLINICAL_FIRST = register(
    Method(
        name="clinical_first",
        role="hybrid",
        label="ridge regression of what the clinical data leave",
        implementation="integration.clinical_first:ClinicalFirst",
    )
)


register(
    Method(
        name="mean",
        role="combiner",
        label="mean",
        implementation="integration.combiners:Mean",
    )
)


register(
    Method(
        name="weighted_mean",
        role="combiner",
        label="AUC-weighted mean",
        implementation="integration.combiners:WeightedMean",
    )
)


register(
    Method(
        name="nnls",
        role="combiner",
        label="non-negative least squares",
        implementation="integration.combiners:Nnls",
        citation="van der Laan MJ, Polley EC, Hubbard AE. Stat Appl Genet Mol Biol 2007;6:25.",
    )
)


register(
    Method(
        name="best_k",
        role="combiner",
        label="mean of the best k",
        implementation="integration.combiners:BestK",
    )
)


SOFT_BEST = register(
    Method(
        name="soft_best",
        role="combiner",
        label="mean of the near-best",
        implementation="integration.combiners:SoftBest",
    )
)


class LpBetaOptions(Section):
    nus: Annotated[OneOrMore[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)] = [0.8, 0.5, 0.2, 0.1, 0.05]
    """The values of ν to try."""


register(
    Method(
        name="lp_beta",
        role="combiner",
        label="LP-β",
        implementation="integration.lp_beta:LpBeta",
        options=LpBetaOptions,
        seconds=lambda work: len(work.options.nus) * (0.01 + work.rows * 3e-5),
    )
)
