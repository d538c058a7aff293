"""Expand a protocol into the exact selections and models of one task, in the order in which they can be fitted."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import BEST, BEST_SINGLE, COMPACT, SMALLEST, Modalities, ModelKey, best_of, in_order
from omicsworth.study.method_table import Pair
from omicsworth.study.methods import MethodCall
from omicsworth.study.methods.combiner_methods import CLINICAL_FIRST, SOFT_BEST
from omicsworth.study.methods.learner_methods import FOREST
from omicsworth.study.methods.selector_methods import KEEP_ALL
from omicsworth.study.model_lists import EVERY, FAMILY_PICKS, HYBRID_NAMES, LateModel, ModelLists
from omicsworth.study.naming import FIXED_LABELS
from omicsworth.study.options import Protocol
from omicsworth.study.steps import (
    BaseStep,
    ChoiceStep,
    CombinedStep,
    CompactStep,
    Comparison,
    DerivedStep,
    Family,
    Part,
    SelectionStep,
    Step,
)

REPORTED_FEATURES = 50
"""Of an elimination's rounds, the tables name the features of the one nearest to this size."""


def find_modality(word: str, kinds: Mapping[str, str]) -> str | None:
    """The modality with this name, or else the first of this kind."""
    if word in kinds:
        return word
    return next((name for name in sorted(kinds) if kinds[name] == word), None)


class ModelPlan:
    """`kinds` gives each of the task's modalities its kind, which for `clinical` is its name."""

    def __init__(self, protocol: Protocol, kinds: Mapping[str, str]) -> None:
        self._protocol = protocol
        self._kinds = kinds
        self._lists = ModelLists(protocol)
        self._calls = protocol.method_table.calls
        self.everything = in_order(kinds)
        self.assays = tuple(name for name in self.everything if name != CLINICAL)
        self.reference = find_modality(protocol.verdict.reference, kinds) or (self.assays or self.everything)[0]
        self.selections: dict[ModelKey, SelectionStep] = {}
        self.base: list[BaseStep] = []
        self.derived: list[DerivedStep] = []
        self._add_single_modalities()
        for members, in_full in self._sets().items():
            self._add_set(members, in_full)
        self._add_small_models()

    @property
    def steps(self) -> list[Step]:
        return [*self.base, *self.derived]

    @property
    def calls(self) -> list[MethodCall]:
        """Every use of a method."""
        selectors = [step.selector for step in self.selections.values()]
        return selectors + [step.learner for step in self.steps if isinstance(step, BaseStep | CombinedStep)]

    @property
    def final_key(self) -> ModelKey:
        """A task that lacks one of the modalities asked for gets those that it has."""
        final = self._protocol.final
        found = [find_modality(word, self._kinds) for word in final.modalities or []]
        return ModelKey(final.model, in_order(filter(None, found)) or self.everything)

    def comparisons(self) -> Iterator[Comparison]:
        if CLINICAL in self._kinds:
            for name in self.assays:
                yield Comparison(question="added_value", model=best_of(CLINICAL, name), baseline=best_of(CLINICAL))
        if len(self.everything) > 1:
            best_single = ModelKey(BEST_SINGLE, self.everything)
            yield Comparison(question="integration", model=best_of(*self.everything), baseline=best_single)
        for name in self.everything:
            if name != self.reference:
                yield Comparison(question="assay", model=best_of(name), baseline=best_of(self.reference))

    def _add_single_modalities(self) -> None:
        for name in self.everything:
            for pair in self._lists.clinical if name == CLINICAL else self._lists.omics:
                key = ModelKey(pair.name, (name,))
                self._add_base(key, "single", pair.label, pair, [self._part(pair.selector, (name,))])
            self._add_best((name,))
        if len(self.everything) > 1:
            self._add_choice(BEST_SINGLE, self.everything, [best_of(name) for name in self.everything])

    def _sets(self) -> dict[Modalities, bool]:
        """Each set of modalities to integrate, and whether it gets the costly base models too."""
        options = self._protocol.integration
        sets: dict[Modalities, bool] = {}
        if CLINICAL in self._kinds:
            for size in range(1, len(self.assays) if options.subsets else 2):
                for assays in combinations(self.assays, size):
                    sets[CLINICAL, *assays] = size == 1 and options.early_on_pairs
        sets.setdefault(self.final_key.modalities, False)
        for words in options.sets:
            found = [find_modality(word, self._kinds) for word in words]
            if all(found):
                sets[in_order(filter(None, found))] = True
        sets[self.everything] = True
        ordered = sorted(sets, key=lambda members: (len(members), members))
        return {members: sets[members] for members in ordered if len(members) > 1}

    def _add_set(self, members: Modalities, in_full: bool) -> None:
        models = self._protocol.models
        if in_full:
            self._add_concatenations(members)
            for call in self._lists.kernel:
                self._add_whole(call, "kernel", members)
        if models.clinical_first and CLINICAL in members:
            self._add_whole(self._calls[CLINICAL_FIRST.name], "hybrid", members)
        for late in self._lists.late:
            self._add_late(late, members)
        if CLINICAL in members:
            self.derived += [self._hybrid(HYBRID_NAMES[kind], kind, members) for kind in models.hybrid]
        if in_full and self._protocol.papers.ray:
            for family, name in FAMILY_PICKS.items():
                self._add_choice(name, members, self._candidates(members, family))
        self._add_best(members)

    def _add_small_models(self) -> None:
        sensitivity = self._protocol.sensitivity
        candidates = [
            step.key
            for step in self.steps
            if not step.is_foreign and (step.family != "selected" or step.key.name == BEST)
        ]
        self._add_choice(SMALLEST, self.everything, candidates, sensitivity.margin)
        if sensitivity.enabled and CLINICAL in self._kinds:
            hybrid = self._hybrid(COMPACT, sensitivity.column, self.everything)
            self.derived.append(CompactStep(**dict(hybrid), margin=sensitivity.margin))

    def _candidates(self, members: Modalities, family: Family | None = None) -> list[ModelKey]:
        """The built-in models that are fitted on exactly these modalities."""
        fitted = [step for step in self.steps if step.family != "selected" and not step.is_foreign]
        return [step.key for step in fitted if step.modalities == members and family in (None, step.family)]

    def _has_foreign(self, keys: Sequence[ModelKey]) -> bool:
        return any(step.is_foreign for step in self.base if step.key in keys)

    def _part(self, selector: MethodCall, members: Modalities) -> Part:
        # Keeping everything needs no job, so adding such a model must not change the selection settings.
        if selector.method is KEEP_ALL:
            return Part(members, None)
        reported_size = REPORTED_FEATURES
        if selector.method.role == "filter":
            options = self._protocol.selection
            shared = options.model_dump(exclude={"top", "curve"})
            shared["sizes"] = sorted({*options.top, *options.curve})
            selector = selector.model_copy(update={"options": selector.options | shared})
            reported_size = max(options.top)
        step = SelectionStep(selector=selector, modalities=members, reported_size=reported_size)
        self.selections[step.key] = step
        return Part(members, step.key)

    def _add_base(self, key: ModelKey, family: Family, label: str, pair: Pair, parts: Iterable[Part]) -> None:
        options = self._protocol.selection
        is_filter = pair.selector.method.role == "filter"
        step = BaseStep(
            key=key,
            family=family,
            label=label,
            votes=pair.learner.method.votes,
            is_foreign=pair.learner.method.is_foreign,
            learner=pair.learner,
            parts=tuple(parts),
            sizes=tuple(options.top) if is_filter else (),
            curve=tuple(options.curve) if is_filter and family == "single" else (),
        )
        self.base.append(step)

    def _add_concatenations(self, members: Modalities) -> None:
        for name, pair in self._lists.early.items():
            of_clinical = pair.selector if pair.selector.method is KEEP_ALL else self._lists.clinical_selector
            parts = [self._part(of_clinical if member == CLINICAL else pair.selector, (member,)) for member in members]
            self._add_base(ModelKey(name, members), "early", f"concatenated: {pair.label}", pair, parts)
        for name, pair in self._lists.joint.items():
            label = f"concatenated, joint selection: {pair.label}"
            self._add_base(ModelKey(name, members), "early", label, pair, [self._part(pair.selector, members)])

    def _add_whole(self, learner: MethodCall, family: Family, members: Modalities) -> None:
        pair = Pair(self._calls[KEEP_ALL.name], learner)
        self._add_base(ModelKey(learner.name, members), family, learner.label, pair, [Part(members, None)])

    def _add_late(self, late: LateModel, members: Modalities) -> None:
        if late.of == EVERY:
            inputs = [key for name in members for key in self._candidates((name,))]
        else:
            inputs = [ModelKey(late.of, (name,)) for name in members]
        step = CombinedStep(
            key=ModelKey(late.name, members),
            family="late",
            label=late.label,
            votes=late.combiner.method.votes,
            is_foreign=late.combiner.method.is_foreign or self._has_foreign(inputs),
            learner=late.combiner,
            inputs=tuple(inputs),
        )
        self.derived.append(step)

    def _hybrid(self, name: str, kind: str, members: Modalities) -> CombinedStep:
        inputs = [ModelKey(self._lists.hybrid_input.name, (assay,)) for assay in members[1:]]
        return CombinedStep(
            key=ModelKey(name, members),
            family="hybrid",
            label=FIXED_LABELS[name],
            votes=FOREST.votes,
            is_foreign=self._has_foreign(inputs),
            learner=self._calls[FOREST.name],
            inputs=tuple(inputs),
            clinical=self._part(self._lists.clinical_selector, (CLINICAL,)),
            oob=kind == "oob",
        )

    def _add_best(self, members: Modalities) -> None:
        candidates = self._candidates(members)
        if self._protocol.models.best == "pick" or len(candidates) == 1:
            self._add_choice(BEST, members, candidates)
            return
        average = CombinedStep(
            key=best_of(*members),
            family="selected",
            label=FIXED_LABELS[BEST],
            learner=self._calls[SOFT_BEST.name],
            inputs=tuple(candidates),
        )
        self.derived.append(average)

    def _add_choice(
        self, name: str, members: Modalities, candidates: Sequence[ModelKey], margin: float | None = None
    ) -> None:
        if not candidates:
            return
        choice = ChoiceStep(
            key=ModelKey(name, members),
            family="selected",
            label=FIXED_LABELS[name],
            candidates=tuple(candidates),
            margin=margin,
        )
        self.derived.append(choice)
