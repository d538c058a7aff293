"""Give each clinical predictor a type, and its values as numbers or category codes."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from omicsworth.cohort.labelling import describe, numbers_of, refuse_plain_codes
from omicsworth.cohort.task_data import Predictor
from omicsworth.core.arrays import FloatVector, Mask
from omicsworth.errors import InputError, listing
from omicsworth.readers.cells import canonical, parse_numbers
from omicsworth.readers.clinical import Column
from omicsworth.study.fields import MOST_CODES

MOST_CATEGORIES = 60
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_IN_DIGITS = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}[-/]\d\d|\d\d?/\d{4}"
_IN_WORDS = rf"(\d+\w*\W*)?{_MONTH}\W*\d+\w*(\W+\d+)?|\d+\W*{_MONTH}"
_DATE = re.compile(rf"([a-z]+day,? )?({_IN_DIGITS}|{_IN_WORDS})([ t]\d\d?:.*)?")
_NEARLY_A_NUMBER = re.compile(r"[<>≤≥].*|\([\d.,]+\)|[\d.,]+-")
"""A bound, or a negative number as accountants write it."""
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
    if column.mark == "," and re.fullmatch(r"-?\d+\.\d+", fill):
        fill = fill.replace(".", ",")
    cells = [cell if value else fill for cell, value in zip(column.cells, column.values(), strict=True)]
    return replace(column, cells=tuple(cells))


def _is_continuous(column: Column, rows: Mask) -> bool:
    """Whether the column holds amounts, in which case any text in it is a mistake rather than a category."""
    numbers, is_text = parse_numbers(pa.array(column.cells, pa.string()), column.mark)
    is_filled = rows & np.array(column.values(), bool)
    known = numbers[rows & ~np.isnan(numbers)]
    texts = [column.cells[row] for row in np.flatnonzero(is_text & is_filled).tolist()]
    if not texts:
        return len(known) > 0 or not is_filled.any()
    if len(np.unique(known)) > MOST_CODES:
        return True
    nearly_numbers = all(map(_NEARLY_A_NUMBER.fullmatch, texts))
    return len(known) > len(texts) and bool(nearly_numbers or np.any(known % 1))


def _refuse_as_categories(column: Column, levels: list[str], n_patients: int) -> None:
    """Texts that are amounts or dates would each become a category of their own."""
    dates = [level for level in levels if _DATE.fullmatch(level)]
    if 2 * len(dates) > len(levels) and len(dates) > min(MOST_CODES, n_patients / 3):
        raise InputError(
            f"{column.place} holds {len(dates)} different dates, such as {listing(dates[:3])}. Give a number in their "
            "place, such as the age or the year. If they are categories, give the column the type `nominal`."
        )
    n_with_units = sum(bool(re.match(r"\W?-?\d", level)) for level in levels)
    if len(levels) > MOST_CATEGORIES or n_with_units > MOST_CODES:
        raise InputError(
            f"{column.place} has {len(levels)} different texts, such as {listing(levels[:3])}. If they are amounts, "
            "write them as plain numbers. If they are categories, give the column the type `nominal`."
        )


def _natural_order(level: str) -> list[str]:
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", level)]


def define_predictor(
    name: str, column: Column, declared: str | list[str] | None, fill: str | None, rows: Mask
) -> Predictor:
    """`rows` are the task's patients. Only the column's form is judged here; all learning is in the folds."""
    given = column
    column = _filled(column, fill)
    values = column.values()
    if isinstance(declared, list):
        levels = canonical(declared)
        if (unlisted := rows & np.array([bool(value) and value not in levels for value in values])).any():
            raise InputError(f"{describe(column, unlisted)}, which its levels under `types` do not list.")
        return Predictor(name=name, type="ordinal", levels=tuple(levels), fill=fill, spellings=tuple(declared))
    if declared == "numeric" or (declared != "nominal" and _is_continuous(column, rows)):
        refuse_plain_codes(given, numbers_of(given, rows, _FOR_TEXT)[rows])
        return Predictor(name=name, type=declared or "number", levels=(), fill=fill)
    levels = sorted({value for value, used in zip(values, rows, strict=True) if used and value}, key=_natural_order)
    if declared == "ordinal":
        raise InputError(
            f"{column.place}: text has no order of its own. Under `types`, list {listing(levels)} from low to high."
        )
    if declared is None:
        _refuse_as_categories(column, levels, int(rows.sum()))
    spelling = dict(sorted(zip(values, column.cells, strict=True), reverse=True))
    spellings = tuple(spelling[level] for level in levels)
    return Predictor(name=name, type="nominal", levels=tuple(levels), fill=fill, spellings=spellings)
