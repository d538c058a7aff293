"""Labels from a clinical column, or from survival at a horizon."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from omicsworth.core.arrays import FloatVector, Labels, Mask
from omicsworth.errors import InputError, listing
from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.censoring import FollowUp
from omicsworth.outcomes.outcome import Outcome
from omicsworth.readers import codes
from omicsworth.readers.cells import canonical, parse_numbers
from omicsworth.readers.clinical import ClinicalTable, Column
from omicsworth.study.cohorts import Task
from omicsworth.study.fields import Matcher

LARGEST_NUMBER = 1e18


class Flow:
    """Who is left out and why. A patient keeps the first reason that applies."""

    def __init__(self, patients: Sequence[str]) -> None:
        self.patients = patients
        self.remaining = np.ones(len(patients), bool)
        self.left_out: dict[str, tuple[str, ...]] = {}

    def drop(self, dropped: Mask, reason: str) -> None:
        if (newly := dropped & self.remaining).any():
            self.left_out[reason] = tuple(self.patients[index] for index in np.flatnonzero(newly).tolist())
            self.remaining &= ~newly


def _pattern(text: str) -> re.Pattern[str]:
    """`*` never continues a number or a Roman numeral, so "Stage I*" takes Stage IA but not Stage III or Stage IV."""
    pieces = " ".join(text.casefold().split()).split("*")
    expression = ""
    for piece in pieces[:-1]:
        guard = ""
        if piece[-1:].isdigit():
            guard = r"(?!\d)"
        elif re.search(r"(^|[^a-z]|stage)[ivx]+$", piece):
            guard = "(?![ivx])"
        expression += f"{re.escape(piece)}{guard}.*"
    return re.compile(expression + re.escape(pieces[-1]))


def matches(column: Column, matcher: Matcher) -> Mask:
    """Which cells are among the listed values, or within the limits."""
    values = column.values()
    exact = set(canonical([value for value in matcher.values if "*" not in value])) - {""}
    # A value that is listed by name counts even if it would pass for missing, such as "Unknown".
    spelled = {value.casefold().strip() for value in matcher.values}
    patterns = [_pattern(value) for value in matcher.values if "*" in value]

    def is_listed(value: str, cell: str) -> bool:
        if value in exact or cell in spelled:
            return True
        return bool(value) and any(pattern.fullmatch(value) or pattern.fullmatch(cell) for pattern in patterns)

    found = np.array(list(map(is_listed, values, map(str.casefold, column.cells))), bool)
    if matcher.has_limits:
        numbers = parse_numbers(pa.array(column.cells, pa.string()), column.mark).values
        limits = (
            (np.greater, matcher.above),
            (np.greater_equal, matcher.at_least),
            (np.less, matcher.below),
            (np.less_equal, matcher.at_most),
        )
        found |= np.all([compare(numbers, limit) for compare, limit in limits if limit is not None], axis=0)
    return found


def describe(column: Column, rows: Mask) -> str:
    """Such as: 4 patients have "Dead"."""
    counts = Counter(cell for cell, chosen in zip(column.cells, rows, strict=True) if chosen)
    who = "1 patient has" if counts.total() == 1 else f"{counts.total()} patients have"
    return f"{column.place}: {who} {listing(cell for cell, _ in counts.most_common())}"


def numbers_of(column: Column, rows: Mask, way_out: str) -> FloatVector:
    values, is_text = parse_numbers(pa.array(column.cells, pa.string()), column.mark)
    if (is_text := is_text & rows & np.array(column.values(), bool)).any():
        raise InputError(f"{describe(column, is_text)} among numbers. {way_out}")
    if (is_absurd := rows & (np.abs(values) > LARGEST_NUMBER)).any():
        raise InputError(f"{describe(column, is_absurd)}, which no measurement can be. Correct it, or leave it empty.")
    return values


def refuse_plain_codes(column: Column, numbers: FloatVector) -> None:
    """`numbers` are the column's values for the task's patients."""
    known = numbers[~np.isnan(numbers)]
    is_suspect = np.isin(known, codes.CODES)
    others = known[~is_suspect]
    if column.has_no_codes or len(others) < 5 or others.min() == others.max():
        return
    counts = Counter(known[is_suspect].tolist())
    if plain := sorted(codes.plain_codes(counts, others.min(), others.max())):
        real = known[~np.isin(known, plain)]
        raise InputError(
            f"{column.place}: {sum(counts[code] for code in plain)} patients have {codes.as_list(plain)}, but all "
            f"others lie from {real.min():g} to {real.max():g}. If that means missing, set the clinical table's "
            f"`missing: {{{column.name}: {codes.as_list(plain)}}}`. If not, set `missing: {{{column.name}: []}}`."
        )


def _times(table: ClinicalTable, names: Sequence[str], rows: Mask) -> FloatVector:
    """Of several columns, the first with a value counts."""
    times = np.full(len(rows), np.nan)
    for name in names:
        lacking = rows & np.isnan(times)
        column = table.column(name, lacking)
        times[lacking] = numbers_of(column, lacking, "A time must be a number or empty.")[lacking]
        refuse_plain_codes(column, times[lacking & (times >= 0)])
    return times


class Labelled(NamedTuple):
    """Every patient of the clinical table. The entries of those that were left out mean nothing."""

    labels: Labels
    known_at: FloatVector | None = None
    """With a horizon: the time of the event or of the last follow-up, and at most the horizon."""
    censored: Mask | None = None
    """With a horizon: who was left out for being censored before it."""

    def outcome(self, analysed: Mask, eligible: Mask) -> Outcome:
        """`eligible` marks those who have the data to be analysed, whether or not their outcome is known."""
        if self.known_at is None or self.censored is None:
            return Binary.of(self.labels[analysed])
        follow_up = FollowUp(known_at=self.known_at[analysed], lost_at=self.known_at[self.censored & eligible])
        return Binary.of(self.labels[analysed], follow_up)


def label_patients(table: ClinicalTable, task: Task, name: str, flow: Flow) -> Labelled:
    """Class 1 or 0 for the patients that remain in `flow`."""
    column = table.column(task.column, flow.remaining)
    flow.drop(matches(column, task.exclude), f"{column.name} is excluded")
    if task.positive.has_limits or task.negative.has_limits:
        refuse_plain_codes(
            column, parse_numbers(pa.array(column.cells, pa.string()), column.mark).values[flow.remaining]
        )
    positive = matches(column, task.positive)
    negative = matches(column, task.negative)
    flow.drop(~(np.array(column.values(), bool) | positive | negative), f"{column.name} is missing")
    if (both := positive & negative & flow.remaining).any():
        raise InputError(f'{describe(column, both)}, which task "{name}" lists as both positive and negative.')
    if (neither := ~positive & ~negative & flow.remaining).any():
        raise InputError(
            f'{describe(column, neither)}, which task "{name}" lists as neither positive nor negative. '
            "Add it to one of them, or to `exclude` to leave these patients out."
        )
    if task.horizon is None:
        return Labelled(positive.astype(np.int8))
    times = _times(table, task.time, flow.remaining)
    time = " or ".join(task.time)
    flow.drop(np.isnan(times), f"{time} is missing")
    flow.drop(times < 0, f"{time} is negative")
    censored = flow.remaining & negative & (times < task.horizon)
    flow.drop(censored, "censored before the horizon")
    labels = (positive & (times <= task.horizon)).astype(np.int8)
    return Labelled(labels=labels, known_at=np.minimum(times, task.horizon), censored=censored)
