"""What a cell means: a number, a missing value or text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omicsworth.core.arrays import FloatVector, Mask

_RELATIVES = ("not available", "not applicable", "not reported", "not evaluated", "discrepancy", "unknown", "pending")
MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "missing", "inf", "+inf", "-inf", "infinity", "-infinity"}
    | {".", "?", "--", "'--", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
    | {*_RELATIVES, *(f"[{words}]" for words in (*_RELATIVES, "completed", "null"))}
)
# A lone dash is a real category beside "+", but never a number.
_MISSING_NUMBERS = sorted(MISSING | {"-", "–", "—"})
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$"
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_STAGING = re.compile(r"(?P<scale>[cp]?[tnmg]|stage |grade )(?P<level>x$|\d|[iv]+)")
_OTHER_MARK = {".": ",", ",": ".", "": ""}
_SAMPLED_CHARACTERS = 2000


def is_number(cell: str) -> bool:
    """With either decimal mark. For telling a table's layout, not for reading its values."""
    return re.match(_NUMBER, cell.lower().replace(",", ".")) is not None


def _decimals(sample: str, mark: str) -> Iterator[re.Match[str]]:
    """Those of the tab-separated cells that are numbers in which `mark` cannot be grouping thousands."""
    escaped = re.escape(mark)
    thousands = rf"[1-9]\d{{0,2}}{escaped}\d{{3}} *\t"
    number = rf"[\d{_OTHER_MARK[mark]}]*\d{escaped}\d+(?:[eE][+-]?\d+)?"
    return re.finditer(rf"\t *[+-]?(?!{thousands}){number} *(?=\t)", sample if mark in sample else "")


def decimal_mark(rows: Iterable[str]) -> str:
    """The point or the comma, whichever these tab-separated rows use. Empty if none tells."""
    starts = (row if len(row) < _SAMPLED_CHARACTERS else row[:_SAMPLED_CHARACTERS].rpartition("\t")[0] for row in rows)
    sample = "\t" + "\t".join(starts) + "\t"
    n_commas = len(list(_decimals(sample, ",")))
    # Points need to be counted only until they have won.
    n_points = len(list(islice(_decimals(sample, "."), n_commas + 1)))
    if n_commas > n_points:
        return ","
    return "." if n_points else ""


class Numbers(NamedTuple):
    values: FloatVector
    """NaN for missing values and for text."""
    is_text: Mask


def parse_numbers(cells: pa.Array, mark: str) -> Numbers:
    """Numbers as spreadsheets show them, with grouped thousands and `mark` as the decimal mark."""
    cells = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), "−", "-")
    missing = pc.is_in(cells, pa.array(_MISSING_NUMBERS))
    grouping = f"[ '\u00a0\u202f{_OTHER_MARK[mark]}]"
    grouped = pc.match_substring_regex(cells, rf"^[+-]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([{mark or '.'}]\d+)?$")
    if grouped.true_count:
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, grouping, ""), cells)
    if mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    numeric = pc.match_substring_regex(cells, _NUMBER)
    values = pc.if_else(numeric, cells, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    is_text = ~pc.or_(numeric, missing).to_numpy(zero_copy_only=False)
    return Numbers(np.where(np.isfinite(values), values, np.nan), is_text)


def canonical(cells: Sequence[str], mark: str = ".") -> list[str]:
    """One spelling per value, whatever its case and spacing: 1, 1.0, true and yes are all "1". Missing is ""."""
    numbers = parse_numbers(pa.array(cells, pa.string()), mark).values
    words = [" ".join(normalize("NFKC", cell).casefold().split()) for cell in cells]
    # TX or Stage X means unknown, but only beside T1 or Stage II: on its own it could be Texas.
    staged = {word: found for word in set(words) if (found := _STAGING.match(word))}
    scales = {found["scale"] for found in staged.values() if found["level"] != "x"}
    unknown = MISSING | {word for word, found in staged.items() if found["level"] == "x" and found["scale"] in scales}

    # A full stop that was typed after some of a category's cells makes no new category.
    distinct = set(words)
    words = [
        word[:-1] if word.endswith(".") and word[:-1].isalpha() and word[:-1] in distinct else word for word in words
    ]

    def spelling(word: str, number: float) -> str:
        if number == number:
            return f"{number + 0:.15g}"  # Adding 0 turns -0 into 0.
        return "" if word in unknown else _TRUTH.get(word, word)

    return list(map(spelling, words, numbers.tolist()))
