"""The methods that one study can name, each with the options that the study gives it."""

from collections.abc import Mapping
from typing import NamedTuple

from omicsworth.errors import suggestion
from omicsworth.study.fields import Section
from omicsworth.study.methods import REGISTRY, MethodCall, Role
from omicsworth.study.methods.learner_methods import ESTIMATOR
from omicsworth.study.methods.selector_methods import KEEP_ALL
from omicsworth.study.named_methods import NamedLearner, NamedSelector


class Pair(NamedTuple):
    """A base model: a learner on the features that a selector keeps."""

    selector: MethodCall
    learner: MethodCall

    @property
    def name(self) -> str:
        return f"{self.selector.name}_{self.learner.name}"

    @property
    def label(self) -> str:
        if self.selector.method is KEEP_ALL:
            return self.learner.label
        return f"{self.learner.label} after {self.selector.label}"


class MethodTable:
    """Raises ValueError, with the place in the study file, for a name that is unknown or that means two things."""

    def __init__(
        self, built_in: Section, selectors: Mapping[str, NamedSelector], learners: Mapping[str, NamedLearner]
    ) -> None:
        self.calls = {
            name: MethodCall(name=name, method_name=name, options=options.model_dump()) for name, options in built_in
        }
        for name, selector in selectors.items():
            self._add("selectors", self._renamed(name, selector.method, selector.options))
        for name, learner in learners.items():
            if learner.method is None:
                self._add("learners", _estimator_call(name, learner))
            else:
                self._add("learners", self._renamed(name, learner.method, learner.options))
        self.pairs: dict[str, Pair] = {}
        for selector_call in self._of_roles("selector", "filter").values():
            for learner_call in self._of_roles("learner").values():
                self._add_pair(Pair(selector_call, learner_call))

    def _renamed(self, name: str, method: str, options: Mapping[str, object]) -> MethodCall:
        merged = REGISTRY[method].options.model_validate({**self.calls[method].options, **options})
        return MethodCall(name=name, method_name=method, options=merged.model_dump())

    def _add(self, section: str, call: MethodCall) -> None:
        if call.name in self.calls or call.name in REGISTRY:
            raise ValueError(f'{section}: the name "{call.name}" is taken by another method; choose another')
        self.calls[call.name] = call

    def _add_pair(self, pair: Pair) -> None:
        if other := self.pairs.get(pair.name):
            raise ValueError(f'"{pair.name}" could be {other.label} or {pair.label}; rename one of these methods')
        self.pairs[pair.name] = pair

    def _of_roles(self, *roles: Role) -> dict[str, MethodCall]:
        return {name: call for name, call in self.calls.items() if call.method.role in roles}

    def call(self, place: str, name: str, *roles: Role) -> MethodCall:
        choices = self._of_roles(*roles)
        if name not in choices:
            raise ValueError(f'{place}: "{name}" is not a {roles[0]}. {suggestion(name, choices)}')
        return choices[name]

    def pair(self, place: str, name: str) -> Pair:
        if name not in self.pairs:
            raise ValueError(f'{place}: "{name}" is not <selector>_<learner>. {suggestion(name, self.pairs)}')
        return self.pairs[name]


def _estimator_call(name: str, learner: NamedLearner) -> MethodCall:
    options = {"name": name, "estimator": learner.estimator, "parameters": learner.parameters, "grid": learner.grid}
    return MethodCall(name=name, method_name=ESTIMATOR.name, options=options)
