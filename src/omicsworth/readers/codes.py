"""Numbers that plainly stand for "unknown", such as a body mass index of 999."""

from collections.abc import Mapping

_HIGH = (77, 88, 97, 98, 99, 99.9, 99.99, 777, 888, 997, 998, 999, 999.9, 999.99, 7777, 8888, 9997, 9998, 9999, 9999.9)
_LOW = (-1, -7, -8, -9, -77, -88, -98, -99, -99.9, -666, -777, -888, -998, -999, -999.9, -8888, -9999, -99999)
CODES = (*_LOW, *_HIGH, 88888, 99999, 999999, 9999999)


def plain_codes(counts: Mapping[float, int], lowest: float, highest: float) -> list[float]:
    """Those of the `CODES` that lie too far from a variable's other values to be measurements.

    `counts` says how often each occurs, and the other values range from `lowest` to `highest`.
    """
    spread = highest - lowest
    plain = []
    for code, count in counts.items():
        if code > 0:
            # One value of two digits may be an outlier.
            is_plain = code > 2 * highest and code - highest > spread and (code > 100 or count > 1)
        elif code == -1:
            is_plain = lowest >= 5
        else:
            is_plain = lowest >= 0 or (code < 2 * lowest and lowest - code > spread and code < -10)
        if count and is_plain:
            plain.append(code)
    return plain


def as_list(codes: list[float]) -> str:
    """As it is written in a study file."""
    return f"[{', '.join(f'{code:.10g}' for code in codes)}]"
