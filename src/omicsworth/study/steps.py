"""The selections and models that a task fits. Whatever code needs to know about one stands here, not in its name."""

from typing import Literal, NamedTuple

from omicsworth.study.fields import Section
from omicsworth.study.keys import Modalities, ModelKey
from omicsworth.study.methods import MethodCall

Family = Literal["single", "early", "late", "kernel", "hybrid", "selected"]
RAY_FAMILIES: tuple[Family, ...] = ("early", "late", "kernel")


class SelectionStep(Section):
    selector: MethodCall
    modalities: Modalities
    reported_size: int
    """The features of the subset nearest to this size are named in the tables."""

    @property
    def key(self) -> ModelKey:
        return ModelKey(self.selector.name, self.modalities)


class Step(Section):
    key: ModelKey
    family: Family
    label: str
    """The model in words."""
    votes: bool = False
    """Whether its score is a fraction of votes, which means the same in every fold."""
    is_foreign: bool = False
    """Whether a user's code runs in it or in one of its inputs. It is then compared with `best`, and never saved."""

    @property
    def modalities(self) -> Modalities:
        return self.key.modalities


class Part(NamedTuple):
    """Where some modalities' columns come from: a `SelectionStep`, or None for all of them."""

    modalities: Modalities
    selection: ModelKey | None


class BaseStep(Step):
    """A learner on features."""

    learner: MethodCall
    parts: tuple[Part, ...]
    """One for each modality, or one for their concatenation."""
    sizes: tuple[int, ...] = ()
    """The subset sizes that inner scores may pick, if not all that the selector offers."""
    curve: tuple[int, ...] = ()


class CombinedStep(Step):
    """A learner on other models' scores and, in a hybrid, on clinical variables."""

    learner: MethodCall
    inputs: tuple[ModelKey, ...]
    clinical: Part | None = None
    oob: bool = False


class CompactStep(CombinedStep):
    margin: float


class ChoiceStep(Step):
    """The candidate with the highest inner AUC or, given a `margin`, the smallest that comes within it."""

    candidates: tuple[ModelKey, ...]
    margin: float | None = None


DerivedStep = ChoiceStep | CompactStep | CombinedStep


class Comparison(Section):
    question: str
    model: ModelKey
    baseline: ModelKey
