"""Expand a protocol into the exact selections and models of one task, in the order in which they can be fitted."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from omicsworth.study.fields import CLINICAL, Section
from omicsworth.study.methods import REGISTRY, MethodCall
from omicsworth.study.naming import split_key
from omicsworth.study.options import Protocol

Modalities = tuple[str, ...]
RAY_FAMILIES = ("early", "late", "kernel")


def in_order(modalities: Iterable[str]) -> Modalities:
    return tuple(sorted(set(modalities), key=lambda name: (name != CLINICAL, name)))


def key_of(name: str, modalities: Iterable[str]) -> str:
    """What identifies a model or a selection within a task."""
    return f"{name}:{'+'.join(modalities)}"


class SelectionStep(Section):
    selector: MethodCall
    modalities: Modalities
    reported_size: int
    """The features of the subset nearest to this size are named in the tables."""

    @property
    def key(self) -> str:
        return key_of(self.selector.name, self.modalities)


class Step(Section):
    model: str
    family: str
    modalities: Modalities

    @property
    def key(self) -> str:
        return key_of(self.model, self.modalities)


class BaseStep(Step):
    """A learner on features. `selections` is one per modality, or one for their concatenation."""

    learner: MethodCall
    selections: tuple[str, ...]
    sizes: tuple[int, ...] = ()
    """The subset sizes that inner scores may pick, if not all that the selector offers."""
    curve: tuple[int, ...] = ()


class CombinedStep(Step):
    """A learner on other models' scores and, in a hybrid, on the clinical variables of the selection `clinical`."""

    learner: MethodCall
    inputs: tuple[str, ...]
    clinical: str | None = None
    oob: bool = False


class CompactStep(CombinedStep):
    margin: float


class ChoiceStep(Step):
    """The candidate with the highest inner AUC or, given a `margin`, the smallest that comes within it."""

    candidates: tuple[str, ...]
    margin: float | None = None


class Comparison(Section):
    question: str
    model: str
    baseline: str


def find_modality(word: str, kinds: Mapping[str, str]) -> str | None:
    """The modality with this name, or else the first of this kind."""
    return word if word in kinds else next((name for name in sorted(kinds) if kinds[name] == word), None)


class ModelPlan:
    """`kinds` gives each of the task's modalities its kind, which for `clinical` is its name."""

    def __init__(self, protocol: Protocol, kinds: Mapping[str, str]) -> None:
        self._protocol, self._kinds = protocol, kinds
        self.everything = in_order(kinds)
        self.assays = tuple(name for name in self.everything if name != CLINICAL)
        self.reference = find_modality(protocol.verdict.reference, kinds) or (self.assays or self.everything)[0]
        self.selections: dict[str, SelectionStep] = {}
        self.base: list[BaseStep] = []
        self.derived: list[CombinedStep | CompactStep | ChoiceStep] = []
        for name in self.everything:
            for model in protocol.models.clinical if name == CLINICAL else protocol.models.omics:
                self._add_base(model, "single", (name,))
            self._add_best((name,))
        if len(self.everything) > 1:
            self._add_choice("best_single", self.everything, [key_of("best", [name]) for name in self.everything])
        for members, in_full in self._sets().items():
            self._add_set(members, in_full)
        candidates = [step.key for step in self.steps if step.family != "selected" or step.model == "best"]
        self._add_choice("smallest", self.everything, candidates, protocol.sensitivity.margin)
        if protocol.sensitivity.enabled and CLINICAL in kinds:
            hybrid = self._hybrid(protocol.sensitivity.column, self.everything)
            self.derived.append(CompactStep(**dict(hybrid, model="compact"), margin=protocol.sensitivity.margin))

    @property
    def steps(self) -> list[Step]:
        return [*self.base, *self.derived]

    def find_set(self, words: Iterable[str]) -> Modalities | None:
        found = [find_modality(word, self._kinds) for word in words]
        return None if None in found else in_order(name for name in found if name)

    @property
    def final_key(self) -> str:
        """A task that lacks one of the modalities asked for gets those that it has."""
        final = self._protocol.final
        found = [find_modality(word, self._kinds) for word in final.modalities or []]
        return key_of(final.model, in_order(name for name in found if name) or self.everything)

    @property
    def comparisons(self) -> list[Comparison]:
        def best(*modalities: str) -> str:
            return key_of("best", modalities)

        pairs = [
            ("added_value", best(CLINICAL, name), best(CLINICAL)) for name in self.assays if CLINICAL in self._kinds
        ]
        if len(self.everything) > 1:
            pairs.append(("integration", best(*self.everything), key_of("best_single", self.everything)))
        pairs += [("assay", best(name), best(self.reference)) for name in self.everything if name != self.reference]
        return [Comparison(question=question, model=model, baseline=baseline) for question, model, baseline in pairs]

    def _sets(self) -> dict[Modalities, bool]:
        """Each set of modalities to integrate, and whether it gets the costly base models too."""
        options, sets = self._protocol.integration, dict[Modalities, bool]()
        if CLINICAL in self._kinds:
            for size in range(1, len(self.assays) if options.subsets else 2):
                sets |= {
                    (CLINICAL, *some): size == 1 and options.early_on_pairs for some in combinations(self.assays, size)
                }
        chosen = [*map(self.find_set, options.sets), tuple(split_key(self.final_key)[1].split("+"))]
        sets |= {members: sets.get(members, False) for members in chosen[-1:] if members}
        sets |= {members: True for members in [*chosen[:-1], self.everything] if members}
        return {members: sets[members] for members in sorted(sets, key=lambda own: (len(own), own)) if len(members) > 1}

    def _add_set(self, members: Modalities, in_full: bool) -> None:
        models = self._protocol.models
        if in_full:
            for model in models.early:
                self._add_base(model, "early", members, prefix="early_")
            for model in models.joint:
                self._add_base(model, "early", members, prefix="joint_")
            for name in models.kernel:
                self._add_whole(name, "kernel", members)
        if models.clinical_first and CLINICAL in members:
            self._add_whole("clinical_first", "hybrid", members)
        for late in models.late:
            inputs = [
                key
                for name in members
                for key in (self._keys((name,)) if late.of == "every" else [key_of(late.of, [name])])
            ]
            self.derived.append(
                CombinedStep(
                    model=late.model,
                    family="late",
                    modalities=members,
                    learner=self._call(late.combiner),
                    inputs=tuple(inputs),
                )
            )
        if CLINICAL in members:
            self.derived += [self._hybrid(kind, members) for kind in models.hybrid]
        for family in RAY_FAMILIES if self._protocol.papers.ray and in_full else ():
            self._add_choice(f"best_{family}", members, self._keys(members, family))
        self._add_best(members)

    def _keys(self, members: Modalities, family: str | None = None) -> list[str]:
        fitted = [step for step in self.steps if step.modalities == members and step.family != "selected"]
        return [step.key for step in fitted if family in (None, step.family)]

    def _call(self, name: str, **shared: Any) -> MethodCall:
        options = getattr(self._protocol.methods, name).model_dump() | shared
        return MethodCall(name=name, implementation=REGISTRY[name].implementation, options=options)

    def _selection(self, selector: str, members: Modalities) -> str:
        shared, options, reported = {}, self._protocol.selection, 50
        if REGISTRY[selector].role == "filter":
            shared = options.model_dump(exclude={"top", "curve"}) | {"sizes": sorted({*options.top, *options.curve})}
            reported = max(options.top)
        step = SelectionStep(selector=self._call(selector, **shared), modalities=members, reported_size=reported)
        # Keeping everything needs no job, so adding such a model must not change the selection settings.
        if selector != "all":
            self.selections[step.key] = step
        return step.key

    def _add_base(self, model: str, family: str, members: Modalities, prefix: str = "") -> None:
        selector, _, learner = model.partition("_")
        selections = (
            [self._selection(selector, members)]
            if prefix != "early_"
            else [
                self._selection(
                    self._protocol.integration.clinical_selector
                    if name == CLINICAL and selector != "all"
                    else selector,
                    (name,),
                )
                for name in members
            ]
        )
        options, is_filter = self._protocol.selection, REGISTRY[selector].role == "filter"
        self.base.append(
            BaseStep(
                model=prefix + model,
                family=family,
                modalities=members,
                learner=self._call(learner),
                selections=tuple(selections),
                sizes=tuple(options.top if is_filter else ()),
                curve=tuple(options.curve if is_filter and not prefix else ()),
            )
        )

    def _add_whole(self, name: str, family: str, members: Modalities) -> None:
        selections = (self._selection("all", members),)
        self.base.append(
            BaseStep(model=name, family=family, modalities=members, learner=self._call(name), selections=selections)
        )

    def _hybrid(self, kind: str, members: Modalities) -> CombinedStep:
        options = self._protocol.integration
        return CombinedStep(
            model=f"hybrid_{kind}",
            family="hybrid",
            modalities=members,
            learner=self._call("forest"),
            inputs=tuple(key_of(options.hybrid_input, [name]) for name in members[1:]),
            clinical=self._selection(options.clinical_selector, (CLINICAL,)),
            oob=kind == "oob",
        )

    def _add_best(self, members: Modalities) -> None:
        keys = self._keys(members)
        if self._protocol.models.best == "pick" or len(keys) == 1:
            self._add_choice("best", members, keys)
        else:
            self.derived.append(
                CombinedStep(
                    model="best",
                    family="selected",
                    modalities=members,
                    learner=self._call("soft_best"),
                    inputs=tuple(keys),
                )
            )

    def _add_choice(self, model: str, members: Modalities, candidates: list[str], margin: float | None = None) -> None:
        if candidates:
            self.derived.append(
                ChoiceStep(
                    model=model, family="selected", modalities=members, candidates=tuple(candidates), margin=margin
                )
            )
