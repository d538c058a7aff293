"""Methods that a study names itself: a built-in one with other options, or a scikit-learn estimator."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from omicsworth.errors import suggestion
from omicsworth.study.fields import OneOrMore, Section, unknown_key
from omicsworth.study.methods import REGISTRY, Role, named

MOST_SETTINGS = 1000
_IMPORT_PATH = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


def _as_number(value: Any) -> Any:
    """YAML takes 1e-3 for text, because it has no decimal point."""
    if isinstance(value, str) and re.fullmatch(r"[+-]?\d+(\.\d*)?[eE][+-]?\d+", value):
        return float(value)
    return value


Parameter = Annotated[Any, AfterValidator(_as_number)]


def _check_built_in(method: str, options: dict[str, Any], roles: tuple[Role, ...]) -> None:
    if method not in named(*roles):
        raise ValueError(f'"{method}" is not a built-in {roles[0]}. {suggestion(method, named(*roles))}')
    section = REGISTRY[method].options
    for key in options.keys() - section.model_fields.keys():
        raise ValueError(f"options.{key}: {unknown_key(section, key)}")
    try:
        section.model_validate(options)
    except ValidationError as cause:
        first = cause.errors()[0]
        place = ".".join(["options", *map(str, first["loc"][:1])])
        raise ValueError(f"{place}: {first['msg'].removeprefix('Value error, ')}") from None


class NamedSelector(Section):
    """A built-in selector under a second name."""

    method: str
    """The built-in selector."""
    options: dict[str, Any] = {}
    """Its options, where they differ from those under `methods`."""

    @model_validator(mode="after")
    def _is_built_in(self) -> Self:
        _check_built_in(self.method, self.options, ("selector", "filter"))
        return self


class NamedLearner(Section):
    """A scikit-learn estimator, or a built-in method under a second name: give `estimator` or `method`."""

    estimator: Any = None
    """`module:name` of a classifier's class, of a function that makes one, or of a ready one such as a pipeline."""
    parameters: dict[str, Parameter] = {}
    """Arguments of that class or function, or parameters to set on the ready one."""
    grid: dict[str, Annotated[OneOrMore[Parameter], Field(min_length=1)]] = {}
    """Parameters to tune in the inner folds. Every combination is tried, and among equals the first wins."""
    method: str | None = None
    """A built-in learner, combiner or kernel method."""
    options: dict[str, Any] = {}
    """Its options, where they differ from those under `methods`."""

    @model_validator(mode="before")
    @classmethod
    def _from_estimator(cls, given: Any) -> Any:
        return given if isinstance(given, dict | NamedLearner) else {"estimator": given}

    @model_validator(mode="after")
    def _is_of_one_sort(self) -> Self:
        if (self.estimator is None) == (self.method is None):
            raise ValueError("give exactly one of `estimator` and `method`")
        if self.method is None:
            self._check_estimator()
        elif self.grid or self.parameters:
            raise ValueError("a built-in method takes `options`, not `grid` or `parameters`")
        else:
            _check_built_in(self.method, self.options, ("learner", "combiner", "kernel"))
        return self

    def _check_estimator(self) -> None:
        if self.options:
            raise ValueError("an estimator takes `parameters` and `grid`, not `options`")
        is_object = callable(self.estimator) or hasattr(self.estimator, "fit")
        if not is_object and not _IMPORT_PATH.fullmatch(str(self.estimator)):
            raise ValueError(f'"{self.estimator}" is not `module:name`, such as "sklearn.svm:SVC"')
        n_settings = 1
        for values in self.grid.values():
            n_settings *= len(values)
        if n_settings > MOST_SETTINGS:
            raise ValueError(f"the grid has {n_settings:,} combinations, and {MOST_SETTINGS:,} is the limit")
