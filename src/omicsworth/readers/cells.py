"""What a cell means: a number, a missing value or text."""

import re
from collections.abc import Iterable, Sequence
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
    | {*_RELATIVES, *(f"[{words}]" for words in _RELATIVES)}
)
# A lone dash is a real category beside "+", but never a number.
_MISSING_NUMBERS = sorted(MISSING | {"-", "–", "—"})
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$"
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_STAGING = re.compile(r"(?P<scale>[cp]?[tnmg]|stage |grade )(?P<level>x$|\d|[iv]+)")


def decimal_mark(texts: Iterable[str]) -> str:
    """The point or the comma, from those numbers that could not be grouped thousands. Empty if none tells."""
    sample = "\t" + "\t".join(text if len(text) < 2000 else text[:2000].rpartition("\t")[0] for text in texts) + "\t"
    counts = {}
    for mark, other in (".,", ",."):
        own = re.escape(mark)
        thousands, number = rf"[1-9]\d{{0,2}}{own}\d{{3}} *\t", rf"[\d{other}]*\d{own}\d+(?:[eE][+-]?\d+)?"
        counts[mark] = len(re.findall(rf"\t *[+-]?(?!{thousands}){number} *(?=\t)", sample)) if mark in sample else 0
    return "," if counts[","] > counts["."] else "." if counts["."] else ""


class Numbers(NamedTuple):
    values: FloatVector
    """NaN for missing values and for text."""
    is_text: Mask


def parse_numbers(cells: pa.Array, mark: str) -> Numbers:
    cells = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), "−", "-")
    missing = pc.is_in(cells, pa.array(_MISSING_NUMBERS))
    grouping = "[ '\u00a0\u202f" + {".": ",", ",": ".", "": ""}[mark] + "]"
    grouped = pc.match_substring_regex(cells, rf"^[+-]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([{mark or '.'}]\d+)?$")
    if grouped.true_count:
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, grouping, ""), cells)
    if mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    numeric = pc.match_substring_regex(cells, _NUMBER)
    values = pc.if_else(numeric, cells, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return Numbers(
        np.where(np.isfinite(values), values, np.nan), ~pc.or_(numeric, missing).to_numpy(zero_copy_only=False)
    )


def canonical(cells: Sequence[str], mark: str = ".") -> list[str]:
    """One spelling per value, whatever its case and spacing: 1, 1.0, true and yes are all "1". Missing is ""."""
    numbers = parse_numbers(pa.array(cells, pa.string()), mark).values
    words = [" ".join(normalize("NFKC", cell).casefold().split()) for cell in cells]
    # TX or Stage X means unknown, but only beside T1 or Stage II: on its own it could be Texas.
    staged = {word: found for word in set(words) if (found := _STAGING.match(word))}
    scales = {found["scale"] for found in staged.values() if found["level"] != "x"}
    unknown = MISSING | {word for word, found in staged.items() if found["level"] == "x" and found["scale"] in scales}
    return [
        f"{number + 0:.15g}" if number == number else "" if word in unknown else _TRUTH.get(word, word)
        for word, number in zip(words, numbers.tolist(), strict=True)
    ]
