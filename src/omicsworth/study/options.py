"""The part of the study file that a protocol fills in: what is fitted, and how it is judged."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field, create_model, model_validator

from omicsworth.study.fields import Count, Name, OneOrMore, Section, Sizes
from omicsworth.study.method_table import MethodTable
from omicsworth.study.methods import REGISTRY
from omicsworth.study.named_methods import NamedLearner, NamedSelector

_METHOD_FIELDS: dict[str, Any] = {
    name: (method.options, method.options()) for name, method in REGISTRY.items() if not method.is_foreign
}
Methods: Any = create_model("Methods", __base__=Section, __doc__="Each built-in method's options.", **_METHOD_FIELDS)
Folds = Annotated[Count, Field(ge=2, le=100)]
Margin = Annotated[float, Field(ge=0, lt=0.5)]


class CrossValidation(Section):
    """Repeated, stratified, nested cross-validation. All models of a task share the folds."""

    folds: Folds = 5
    """Outer folds. A task needs at least this many patients in each class."""
    repeats: Annotated[Count, Field(le=999)] = 1
    """Independent splits into folds. Raising it leaves the earlier ones as they are."""
    inner_folds: Folds = 5
    """Folds within each training fold, for tuning and choosing. They shrink to fit a small class."""


def fewest_groups(n_folds: int) -> int:
    """What each stratum needs: a group in every test fold, and two in every training fold for its inner folds."""
    return 4 if n_folds == 2 else n_folds


class Normalization(Section):
    """Fitted on each training fold."""

    clip: Annotated[float, Field(ge=0, le=0.25)] = 0.0
    """The share of training values at each end of a feature that is pulled in, so that outliers set no scale."""
    smallest_batch: Count = 3
    """Smaller batches are pooled. With 1, a single-patient batch makes ComBat mean-only, as in sva."""
    adapt: bool = True
    """Scale libraries for depth, mark gaps that are not random, and fit each feature's log. Neither paper does."""
    filter: bool | Literal["intensities"] | None = False
    """The default `filter` of the modalities. `intensities` means expression and miRNA that are not centred."""
    whole_cohort: bool = False
    """Fit normalization and Boruta on all patients, as Polewko-Klim did. This leaks, and all results are marked."""


class Selection(Section):
    """What follows the tests of the filters `utest`, `mdfs1d` and `mdfs2d`."""

    top: Annotated[Sizes, Field(min_length=1)] = [100]
    """m, the number of features kept. Of several, inner scores pick one."""
    curve: Sizes = []
    """Values of m at which test AUC is plotted. They take no part in any choice."""
    screen: Literal["binomial", "conservative", "none"] = "binomial"
    """The SGoF variant that decides how many features are discoveries."""
    correlation: Annotated[float, Field(gt=0, le=1)] = 0.7
    """A feature is redundant above this absolute Spearman correlation with a better one."""
    redundancy: Literal["kept", "any"] = "kept"
    """Whether the better one must itself have been kept."""
    count_uncorrelated: bool = False
    """Count the uncorrelated features and discoveries in each fold. The time grows with the square of their number."""


class Late(Section):
    """A model of other models' scores. A plain name stands for `{combiner: name}`."""

    combiner: str
    """A combiner, or any learner for stacking."""
    of: str = "best"
    """Each modality's `best`, `every` one of its models, or one named model."""
    name: Name | None = None
    """The name in the tables. By default the combiner's, or `stacked_<learner>`."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"combiner": given} if isinstance(given, str) else given


class Models(Section):
    """The models to fit. A base model's name is `<selector>_<learner>`."""

    clinical: Annotated[OneOrMore[str], Field(min_length=1)] = ["all_ridge"]
    """Base models of the clinical predictors."""
    omics: Annotated[OneOrMore[str], Field(min_length=1)] = ["all_ridge"]
    """Base models of each assay."""
    early: OneOrMore[str] = []
    """Select within each modality, then concatenate. Named `early_<model>`."""
    joint: OneOrMore[str] = []
    """Concatenate, then select. Named `joint_<model>`."""
    kernel: OneOrMore[str] = []
    """Methods that give each modality its own kernel."""
    late: Annotated[OneOrMore[Late], Field(min_length=1)] = [Late(combiner="mean")]
    """Combinations of the modalities' inner out-of-fold scores."""
    best: Literal["pick", "average"] = "pick"
    """Whether `best` is the model with the highest inner AUC, or a weighted mean of those near it (`soft_best`)."""
    clinical_first: bool = False
    """A ridge model of the clinical data, then one of the assays on what its score leaves."""
    hybrid: OneOrMore[Literal["oob", "crossfit"]] = []
    """A forest on the clinical variables and one score per assay, out-of-bag or cross-fitted. Named `hybrid_<kind>`."""


class Integration(Section):
    """The sets of modalities that are combined: always all of them, and clinical with each assay."""

    subsets: bool = False
    """Also fit the late and hybrid models on clinical with every subset of the assays."""
    sets: list[Annotated[OneOrMore[Name], Field(min_length=2)]] = []
    """Further sets, by name or kind, for every task that has all their members."""
    early_on_pairs: bool = True
    """Whether early, joint and kernel models are also fitted on clinical with each single assay."""
    clinical_selector: str = "all"
    """Selects the clinical variables of hybrids, and of early models that select."""
    hybrid_input: str = "utest_forest"
    """The omics model whose score enters the hybrids. It is fitted even if `models.omics` does not list it."""


class Sensitivity(Section):
    """Drop-one and recursive elimination on the hybrid of all modalities, which also gives the `compact` model."""

    enabled: bool = False
    """This costs about v²/2 forests per fold for v variables."""
    column: Literal["oob", "crossfit"] = "crossfit"
    """The hybrid that is analysed."""
    margin: Margin = 0.01
    """`compact` and `smallest` are the smallest candidates whose inner AUC is within this of the best."""


class Verdict(Section):
    """How differences are judged."""

    margin: Margin = 0.02
    """The smallest gain in AUC that is useful."""
    reference: Name = "expression"
    """The modality, by name or kind, that the others are compared with. In a task without it, the first assay."""


class Papers(Section):
    """The papers' own tables and figures."""

    ray: bool = False
    """Each family's best model, chosen in the fold and on test, and the statistics across tasks."""
    polewko: bool = False
    """Improvement counts over repeats, and the super learner scored by bootstrap bias correction."""


class Final(Section):
    """The model that is fitted on all patients and saved."""

    model: Name = "best"
    """Any model of `performance.tsv`, such as `best`, `best_single` or `compact`."""
    modalities: OneOrMore[Name] | None = None
    """The modalities that it is given, by name or kind. By default all."""


class Protocol(Section):
    cv: CrossValidation = CrossValidation()
    normalization: Normalization = Normalization()
    selection: Selection = Selection()
    models: Models = Models()
    integration: Integration = Integration()
    sensitivity: Sensitivity = Sensitivity()
    verdict: Verdict = Verdict()
    papers: Papers = Papers()
    final: Final = Final()
    methods: Methods = Methods()
    learners: dict[Name, NamedLearner] = {}
    """Further learners, to be named like any built-in one. One that no model names is fitted on each modality."""
    selectors: dict[Name, NamedSelector] = {}
    """Further selectors, to be named like any built-in one."""
    negative_control: Annotated[int, Field(ge=0, le=100)] = 0
    """How many times to run each task again on shuffled labels, as the tasks `<task>-shuffled1` and so on."""

    @cached_property
    def method_table(self) -> MethodTable:
        return MethodTable(self.methods, self.selectors, self.learners)
