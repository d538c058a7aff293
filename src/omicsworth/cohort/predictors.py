"""Give each clinical predictor a type, and its values as numbers or category codes."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from omicsworth.cohort.labelling import describe, numbers_of
from omicsworth.cohort.task_data import Predictor
from omicsworth.core.arrays import FloatVector, Mask
from omicsworth.errors import InputError, listing
from omicsworth.readers.cells import canonical, parse_numbers
from omicsworth.readers.clinical import Column
from omicsworth.study.fields import MOST_CODES

MOST_CATEGORIES = 60
_FOR_TEXT = "Replace these by numbers or leave them empty. If the column holds categories, give it the type `nominal`."


def encode(predictor: Predictor, column: Column, rows: Mask) -> FloatVector:
    """NaN for a missing value, and for a category that the predictor's levels lack."""
    column = _filled(column, predictor.fill)
    if not predictor.levels:
        return numbers_of(column, rows, _FOR_TEXT)
    code_of = {level: code for code, level in enumerate(predictor.levels)}
    return np.array([code_of.get(value, np.nan) for value in column.values()])


def _filled(column: Column, fill: str | None) -> Column:
    if fill is None:
        return column
    own = fill.replace(".", ",") if column.mark == "," and re.fullmatch(r"-?\d+\.\d+", fill) else fill
    return replace(
        column, cells=tuple(cell if value else own for cell, value in zip(column.cells, column.values(), strict=True))
    )


def _is_continuous(column: Column, rows: Mask) -> bool:
    """Whether the column holds amounts, in which case any text in it is a mistake rather than a category."""
    numbers, is_text = parse_numbers(pa.array(column.cells, pa.string()), column.mark)
    known, is_text = numbers[rows & ~np.isnan(numbers)], is_text & rows & np.array(column.values(), bool)
    if not is_text.any():
        return len(known) > 0 or not any(np.array(column.values(), bool) & rows)
    bounds = all(
        cell.startswith(("<", ">", "≤", "≥")) for cell, text in zip(column.cells, is_text, strict=True) if text
    )
    return len(np.unique(known)) > MOST_CODES or (len(known) > is_text.sum() and bool(bounds or np.any(known % 1)))


def _natural_order(level: str) -> list[str]:
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", level)]


def define_predictor(
    name: str, column: Column, declared: str | list[str] | None, fill: str | None, rows: Mask
) -> Predictor:
    """`rows` are the task's patients. Only the column's form is judged here; all learning is in the folds."""
    column = _filled(column, fill)
    values = column.values()
    if isinstance(declared, list):
        levels = canonical(declared)
        if (unlisted := rows & np.array([bool(value) and value not in levels for value in values])).any():
            raise InputError(f"{describe(column, unlisted)}, which its levels under `types` do not list.")
        return Predictor(name, "ordinal", tuple(levels), fill, tuple(declared))
    if declared == "numeric" or (declared != "nominal" and _is_continuous(column, rows)):
        return Predictor(name, declared or "number", (), fill)
    levels = sorted({value for value, used in zip(values, rows, strict=True) if used and value}, key=_natural_order)
    if declared == "ordinal":
        raise InputError(
            f"{column.place}: text has no order of its own. Under `types`, list {listing(levels)} from low to high."
        )
    with_units = sum(bool(re.match(r"\W?-?\d", level)) for level in levels) > MOST_CODES
    if declared is None and (len(levels) > MOST_CATEGORIES or with_units):
        raise InputError(
            f"{column.place} has {len(levels)} different texts, such as {listing(levels[:3])}. If they are amounts or "
            "dates, write them as plain numbers. If they are categories, give the column the type `nominal`."
        )
    spelling = dict(sorted(zip(values, column.cells, strict=True), reverse=True))
    return Predictor(name, "nominal", tuple(levels), fill, tuple(spelling[level] for level in levels))
