"""Fitted state is a record: plain arrays, numbers and text, which can be stored and read without running code."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

if TYPE_CHECKING:
    from omicsworth.core.arrays import FloatMatrix, FloatVector


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """Subclasses become frozen dataclasses. Their class and field names are part of the stored format."""

    types: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)
        Record.types[cls.__name__] = cls


# Importing these costs a job that scores nothing half a second, so it waits until a file holds one of their records.
_SCORER_MODULES = ("learners.forest", "learners.kernel_machines", "integration.fusion")


def record_type(name: str) -> type[Record]:
    for module in _SCORER_MODULES:
        if name not in Record.types:
            import_module(f"omicsworth.{module}")
    return Record.types[name]


class Scorer(Record):
    """A fitted learner or combiner."""

    def score(self, values: "FloatMatrix") -> "FloatVector":
        """One score per row, higher for class 1, and the same whichever other rows are scored with it."""
        raise NotImplementedError

    def with_rows(self, change: Callable[[Any], Any]) -> "Scorer":
        """For a scorer that keeps whole training rows: the same scorer, with those in another form."""
        return self
