"""What a method declares. One call of `register` makes it known to protocols, costs, reruns, reports and the loader."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from omicsworth.core.records import declare_record
from omicsworth.study.fields import Section

Role = Literal["selector", "filter", "learner", "kernel", "hybrid", "combiner"]


class NoOptions(Section):
    pass


class Work(NamedTuple):
    """One fit, with all its settings. For a combiner the columns are models, and for a kernel method modalities."""

    rows: float
    columns: float
    options: Any
    """The method's options, as attributes."""


def decomposition_seconds(work: Work) -> float:
    """What a method costs that decomposes its columns or their Gram matrix once."""
    smaller = min(work.rows, work.columns)
    return smaller**3 * 1.2e-10 + work.rows * smaller * 6e-8 + 1e-3


def gram_seconds(rows: float, columns: float) -> float:
    return rows * columns * (rows * 2.2e-11 + 2e-9)


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    role: Role
    label: str
    """Its name in the report."""
    implementation: str
    """`module:Class` within the package. The constructor takes the options."""
    options: type[Section] = NoOptions
    citation: str = ""
    seconds: Callable[[Work], float] = decomposition_seconds
    """On one core of a recent server processor."""
    scratch_mb: Callable[[Work], float] = lambda work: 0.0
    """The memory that it needs beside the data, when given every feature."""
    outcomes: tuple[str, ...] = ("binary",)
    records: tuple[str, ...] = ()
    """The records that its module defines for its fitted state."""
    votes: bool = False
    """Whether its score is a fraction of votes, which comes with out-of-bag scores."""
    by_variable: bool = False
    """Whether it takes a category as one column of codes (`Matrix.take_variables`), not as 0/1 columns."""
    eliminates: Callable[[Work], Sequence[float]] | None = None
    """For a selector whose every round a learner tries: about how many columns each round keeps."""
    is_foreign: bool = False
    """Whether it runs a user's code, which keeps it out of the saved model."""

    @property
    def module(self) -> str:
        return self.implementation.partition(":")[0]


REGISTRY: dict[str, Method] = {}


def register(method: Method) -> Method:
    if method.name in REGISTRY:
        raise ValueError(f'Two methods are named "{method.name}".')
    REGISTRY[method.name] = method
    for record in method.records:
        declare_record(record, method.module)
    return method


def named(*roles: Role) -> list[str]:
    """The built-in methods that have one of these roles."""
    return [name for name, method in REGISTRY.items() if method.role in roles and not method.is_foreign]


class MethodCall(Section):
    """A method with its options, as a job receives it."""

    name: str
    """What the study calls it, which is the method's name unless `learners` or `selectors` gave it another."""
    method_name: str
    options: dict[str, Any]

    @property
    def method(self) -> Method:
        return REGISTRY[self.method_name]

    @property
    def label(self) -> str:
        if self.name == self.method_name:
            return self.method.label
        return f'{self.method.label} "{self.name}"'

    def build(self) -> Any:
        from pkgutil import resolve_name

        return resolve_name(f"omicsworth.{self.method.implementation}")(**self.options)
