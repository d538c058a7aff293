"""What identifies a model, or a selection of features, within a task."""

from collections.abc import Iterable
from typing import NamedTuple

from omicsworth.core.records import storable
from omicsworth.study.fields import CLINICAL

Modalities = tuple[str, ...]
BEST = "best"
BEST_SINGLE = "best_single"
SMALLEST = "smallest"
COMPACT = "compact"


def in_order(modalities: Iterable[str]) -> Modalities:
    """Clinical data first, then the assays by name."""
    return tuple(sorted(set(modalities), key=lambda name: (name != CLINICAL, name)))


def joined(modalities: Iterable[str]) -> str:
    """As the tables write a set of modalities."""
    return "+".join(modalities)


def unjoined(text: str) -> Modalities:
    """The modalities in a table's cell. A modality's name cannot hold a plus."""
    return tuple(text.split("+"))


@storable
class ModelKey(NamedTuple):
    """The name is only an identity. What a model is and does stands in its `Step`."""

    name: str
    modalities: Modalities

    def __str__(self) -> str:
        """Seeds derive from this text."""
        return f"{self.name}:{joined(self.modalities)}"

    def columns(self) -> dict[str, object]:
        return {"model": self.name, "modalities": joined(self.modalities)}


def best_of(*modalities: str) -> ModelKey:
    return ModelKey(BEST, modalities)
