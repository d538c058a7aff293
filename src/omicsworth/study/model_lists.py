"""A protocol's lists of models, with each name resolved to its methods, and every clash refused."""

from collections import Counter
from typing import NamedTuple

from omicsworth.study.keys import BEST, BEST_SINGLE, COMPACT, SMALLEST
from omicsworth.study.method_table import Pair
from omicsworth.study.methods import MethodCall
from omicsworth.study.methods.combiner_methods import CLINICAL_FIRST
from omicsworth.study.methods.selector_methods import KEEP_ALL
from omicsworth.study.options import Late, Protocol
from omicsworth.study.steps import RAY_FAMILIES

EVERY = "every"
HYBRID_NAMES = {"oob": "hybrid_oob", "crossfit": "hybrid_crossfit"}
FAMILY_PICKS = {family: f"best_{family}" for family in RAY_FAMILIES}


class LateModel(NamedTuple):
    name: str
    label: str
    combiner: MethodCall
    of: str


class ModelLists:
    """Raises ValueError with the place in the study file."""

    def __init__(self, protocol: Protocol) -> None:
        self._table = protocol.method_table
        models = protocol.models
        self.clinical = self._pairs("models.clinical", models.clinical)
        self.omics = self._pairs("models.omics", models.omics)
        self.early = {f"early_{pair.name}": pair for pair in self._pairs("models.early", models.early)}
        self.joint = {f"joint_{pair.name}": pair for pair in self._pairs("models.joint", models.joint)}
        self.kernel = [self._table.call("models.kernel", name, "kernel") for name in models.kernel]
        self.late = [self._late(late) for late in models.late]
        self.clinical_selector = self._table.call(
            "integration.clinical_selector", protocol.integration.clinical_selector, "selector", "filter"
        )
        self.hybrid_input = self._table.pair("integration.hybrid_input", protocol.integration.hybrid_input)
        self._add_hybrid_input(protocol)
        self._add_unnamed_learners(protocol)
        self._check_late_inputs()
        self._check_names()
        self._check_best_has_candidates()

    def _pairs(self, place: str, names: list[str]) -> list[Pair]:
        return [self._table.pair(place, name) for name in names]

    def _late(self, late: Late) -> LateModel:
        combiner = self._table.call("models.late", late.combiner, "combiner", "learner")
        is_stacked = combiner.method.role == "learner"
        usual_name = f"stacked_{combiner.name}" if is_stacked else combiner.name
        label = combiner.label
        if late.of == EVERY:
            label = f"super learner: {label}"
        elif is_stacked:
            label = f"stacked: {label}"
        if late.name and late.of != EVERY:
            label = f'{label} "{late.name}"'
        return LateModel(name=late.name or usual_name, label=label, combiner=combiner, of=late.of)

    def _add_hybrid_input(self, protocol: Protocol) -> None:
        kinds = list(protocol.models.hybrid)
        if protocol.sensitivity.enabled:
            kinds.append(protocol.sensitivity.column)
        if "oob" in kinds and not self.hybrid_input.learner.method.votes:
            raise ValueError("an out-of-bag hybrid needs a forest as integration.hybrid_input")
        if kinds and self.hybrid_input not in self.omics:
            self.omics.append(self.hybrid_input)

    def _add_unnamed_learners(self, protocol: Protocol) -> None:
        pairs = [*self.clinical, *self.omics, *self.early.values(), *self.joint.values()]
        used = {pair.learner.name for pair in pairs}
        used |= {pair.selector.name for pair in pairs}
        used |= {late.combiner.name for late in self.late}
        used |= {call.name for call in (*self.kernel, self.clinical_selector)}
        for name in sorted({*protocol.learners, *protocol.selectors} - used):
            call = self._table.calls[name]
            if call.method.role != "learner":
                raise ValueError(f'no list under `models` uses "{name}"')
            pair = Pair(self._table.calls[KEEP_ALL.name], call)
            self.clinical.append(pair)
            self.omics.append(pair)

    def _check_late_inputs(self) -> None:
        shared = {pair.name for pair in self.clinical} & {pair.name for pair in self.omics}
        for late in self.late:
            if late.of not in (BEST, EVERY, *shared):
                raise ValueError(
                    f'models.late combines "{late.of}", which models.clinical and models.omics must both list'
                )

    def _check_names(self) -> None:
        names = Counter([BEST, BEST_SINGLE, SMALLEST, COMPACT, CLINICAL_FIRST.name])
        names.update([*HYBRID_NAMES.values(), *FAMILY_PICKS.values(), *self.early, *self.joint])
        names.update({pair.name for pair in (*self.clinical, *self.omics)})
        names.update(call.name for call in self.kernel)
        names.update(late.name for late in self.late)
        for name, count in names.items():
            if count > 1:
                raise ValueError(f'models: the name "{name}" is taken by another model; give one of them another')

    def _check_best_has_candidates(self) -> None:
        foreign_inputs = {pair.name for pair in self.omics if pair.learner.method.is_foreign}
        learners = {
            "clinical": [pair.learner for pair in self.clinical],
            "omics": [pair.learner for pair in self.omics],
            "late": [late.combiner for late in self.late if late.of not in foreign_inputs],
        }
        for place, calls in learners.items():
            if all(call.method.is_foreign for call in calls):
                raise ValueError(
                    f"models.{place} needs a built-in model too, since your own learners are compared with `best` "
                    "and take no part in it"
                )
