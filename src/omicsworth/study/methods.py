"""The registry of methods. One field of `Methods` makes a method available to every protocol, table and report."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from omicsworth.study.fields import Count, Grid, OneOrMore, Positive, Section, Sizes

Role = Literal["selector", "filter", "learner", "kernel", "hybrid", "combiner"]
Degrees = Annotated[Sizes, Field(min_length=1)]


class Method(NamedTuple):
    role: Role
    label: str
    implementation: str
    """The module and class, whose constructor takes the method's options."""


class NoOptions(Section):
    pass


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


class BorutaOptions(Section):
    trees: Count = 500
    """Trees per forest."""
    level: Annotated[float, Field(gt=0, lt=0.5)] = 0.01
    """The level of the Bonferroni-corrected binomial tests."""
    max_runs: Annotated[Count, Field(gt=10)] = 100
    """One more than the largest number of forests."""
    rough_fix: bool = False
    """Settle the features that are still tentative by their median importance."""


class SvmRfeOptions(Section):
    step: Annotated[float, Field(ge=0.01, lt=1)] = 0.5
    """The fraction of the remaining features that each round drops."""
    cost: Positive = 1.0
    """The SVM's C."""


class SlowLearnerOptions(Section):
    subset_sizes: Annotated[Sizes, Field(min_length=1)] = [10, 50, 250, 1000]
    """After SVM-RFE, only the sizes nearest to these are tried."""


class ForestOptions(SlowLearnerOptions):
    trees: Count = 500
    """Trees per forest."""
    mtry: Grid = [1.0]
    """Columns tried per node, as multiples of √p. Of several, out-of-bag error picks one."""


class PriorOptions(SlowLearnerOptions):
    variances: Grid = [1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0]
    """The prior variances of a weight to try."""


class SvmOptions(Section):
    costs: Grid = [0.01, 0.1, 1.0, 10.0, 100.0]
    """The values of C to try."""


class PolynomialSvmOptions(SvmOptions):
    degrees: Degrees = [1, 2, 3]
    """The degrees d of (x·x'/p + 1)^d to try."""


class KernelRidgeOptions(Section):
    ridges: Grid = [1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1.0]
    """The values of λ to try."""
    degrees: Degrees = [1, 2, 3]
    """The degrees d of (x·x'/p + 1)^d to try."""


class LsSvmOptions(Section):
    gammas: Grid = [1e-2, 0.1, 1.0, 10.0, 100.0, 1e3, 1e4]
    """The values of γ to try."""
    weight_steps: Annotated[int, Field(ge=0, le=10)] = 4
    """Besides equal kernel weights, try all multiples of one over this."""


class LpBetaOptions(Section):
    nus: Annotated[OneOrMore[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)] = [0.8, 0.5, 0.2, 0.1, 0.05]
    """The values of ν to try."""


class Methods(Section):
    """Each method's own options. A selector's name has no underscore, since a model's name is split at the first."""

    all: Annotated[NoOptions, Method("selector", "all features", "selection.subsets:KeepAll")] = NoOptions()
    utest: Annotated[NoOptions, Method("filter", "U-test", "selection.filters:UTestFilter")] = NoOptions()
    mdfs1d: Annotated[MdfsOptions, Method("filter", "MDFS-1D", "selection.filters:MdfsFilter")] = MdfsOptions()
    mdfs2d: Annotated[MdfsOptions, Method("filter", "MDFS-2D", "selection.filters:PairFilter")] = MdfsOptions()
    boruta: Annotated[BorutaOptions, Method("selector", "Boruta", "selection.boruta:BorutaSelector")] = BorutaOptions()
    svmrfe: Annotated[SvmRfeOptions, Method("selector", "SVM-RFE", "selection.svmrfe:SvmRfeSelector")] = SvmRfeOptions()

    forest: Annotated[ForestOptions, Method("learner", "random forest", "learners.forest:ForestLearner")] = (
        ForestOptions()
    )
    ridge: Annotated[PriorOptions, Method("learner", "ridge logistic regression", "learners.ridge:RidgeLearner")] = (
        PriorOptions()
    )
    bayes: Annotated[
        NoOptions, Method("learner", "Bayesian ridge logistic regression", "learners.bayes:BayesRidgeLearner")
    ] = NoOptions()
    lasso: Annotated[PriorOptions, Method("learner", "lasso logistic regression", "learners.lasso:LassoLearner")] = (
        PriorOptions()
    )
    svm: Annotated[SvmOptions, Method("learner", "linear SVM", "learners.kernel_machines:SvmLearner")] = SvmOptions()
    poly_svm: Annotated[
        PolynomialSvmOptions, Method("learner", "polynomial SVM", "learners.kernel_machines:SvmLearner")
    ] = PolynomialSvmOptions()
    kernel_ridge: Annotated[
        KernelRidgeOptions, Method("learner", "kernel ridge regression", "learners.kernel_machines:KernelRidgeLearner")
    ] = KernelRidgeOptions()

    lssvm: Annotated[LsSvmOptions, Method("kernel", "LS-SVM kernel fusion", "integration.fusion:LsSvmFusion")] = (
        LsSvmOptions()
    )
    mkl: Annotated[SvmOptions, Method("kernel", "multiple kernel learning", "integration.fusion:MultipleKernelSvm")] = (
        SvmOptions()
    )

    clinical_first: Annotated[
        NoOptions,
        Method("hybrid", "clinical first, assays on the remainder", "integration.clinical_first:ClinicalFirst"),
    ] = NoOptions()

    mean: Annotated[NoOptions, Method("combiner", "mean", "integration.combiners:Mean")] = NoOptions()
    weighted_mean: Annotated[
        NoOptions, Method("combiner", "AUC-weighted mean", "integration.combiners:WeightedMean")
    ] = NoOptions()
    nnls: Annotated[NoOptions, Method("combiner", "non-negative least squares", "integration.combiners:Nnls")] = (
        NoOptions()
    )
    best_k: Annotated[NoOptions, Method("combiner", "mean of the best k", "integration.combiners:BestK")] = NoOptions()
    soft_best: Annotated[NoOptions, Method("combiner", "mean of the near-best", "integration.combiners:SoftBest")] = (
        NoOptions()
    )
    lp_beta: Annotated[LpBetaOptions, Method("combiner", "LP-β", "integration.lp_beta:LpBeta")] = LpBetaOptions()


REGISTRY: dict[str, Method] = {name: field.metadata[0] for name, field in Methods.model_fields.items()}


def named(*roles: Role) -> list[str]:
    return [name for name, method in REGISTRY.items() if method.role in roles]


class MethodCall(Section):
    """A method with its options, as a job receives it."""

    name: str
    implementation: str
    options: dict[str, bool | int | float | str | list[int] | list[float] | None]

    def build(self) -> Any:
        from pkgutil import resolve_name

        return resolve_name(f"omicsworth.{self.implementation}")(**self.options)
