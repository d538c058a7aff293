"""Fitted state is a record: plain arrays, numbers and text, which can be stored and read without running code."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

if TYPE_CHECKING:
    from omicsworth.core.arrays import FloatMatrix, FloatVector

Stored = TypeVar("Stored", bound=type)
_TYPES: dict[str, Any] = {}
_MODULES: dict[str, str] = {}


def storable(kind: Stored) -> Stored:
    """Let files hold a dataclass or a named tuple. Its name and its fields' names are then part of the format."""
    known = _TYPES.setdefault(kind.__name__, kind)
    if known.__module__ != kind.__module__:
        raise TypeError(f"{known.__module__} and {kind.__module__} both define the record {kind.__name__}.")
    return kind


def declare_record(name: str, module: str) -> None:
    """Say which of our modules defines a record. It is imported only when a file holds one, as that can be slow."""
    _MODULES[name] = module


def record_type(name: str) -> Any:
    """The class of this name, or None."""
    if name in _MODULES:
        import_module(f"omicsworth.{_MODULES[name]}")
    return _TYPES.get(name)


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """Subclasses become frozen, storable dataclasses."""

    oldest_format: ClassVar[int] = 2
    """A file of this record is opened if its format is at least this. Working files that are older are redone."""

    def __init_subclass__(cls) -> None:
        storable(dataclass(frozen=True, eq=False)(cls))

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Today's fields, from those that the earlier format `version` stored."""
        return fields


class Scorer(Record):
    """A fitted learner or combiner."""

    def score(self, values: "FloatMatrix") -> "FloatVector":
        """One score per row, higher for a higher risk, and the same whichever other rows are scored with it."""
        raise NotImplementedError

    def with_rows(self, change: Callable[[Any], Any]) -> "Scorer":
        """For a scorer that keeps whole training rows: the same scorer, with those in another form."""
        return self
