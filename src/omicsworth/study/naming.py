"""Models and outcomes in words."""

from omicsworth.study.cohorts import Task
from omicsworth.study.fields import Matcher

ASSAY_SCORE = " (assay score)"
"""Ends the name of an assay's score among a hybrid's clinical variables."""
FIXED_LABELS = {
    "best": "chosen in each training fold",
    "best_single": "best single modality, chosen in each training fold",
    "best_early": "best concatenation, chosen in each training fold",
    "best_late": "best ensemble, chosen in each training fold",
    "best_kernel": "best kernel method, chosen in each training fold",
    "hybrid_oob": "hybrid forest, out-of-bag assay scores",
    "hybrid_crossfit": "hybrid forest, cross-fitted assay scores",
    "smallest": "smallest near-best model, chosen in each training fold",
    "compact": "compact hybrid forest",
}


def modalities_in_words(modalities: str) -> str:
    return modalities.replace("+", " + ")


def _values_in_words(matcher: Matcher) -> str:
    limits = {"above": matcher.above, "at least": matcher.at_least, "below": matcher.below, "at most": matcher.at_most}
    bounds = " and ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
    return " or ".join(filter(None, [*matcher.values, bounds]))


def outcome_in_words(task: Task) -> str:
    event = f"{task.column} is {_values_in_words(task.positive)}"
    if task.horizon is None:
        return f"{event}, against {_values_in_words(task.negative)}"
    return f"{event} by {' or '.join(task.time)} = {task.horizon:g}, against followed that long without it"
