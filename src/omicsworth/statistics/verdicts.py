"""From the differences of one task and question to their verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omicsworth.statistics.intervals import Estimate
from omicsworth.statistics.multiplicity import holm

LEVEL = 0.05


class Judgement(NamedTuple):
    p_adjusted: float
    verdict: str


def _verdict(question: str, difference: Estimate, p_adjusted: float, margin: float) -> str:
    if question == "assay":
        return "inconclusive" if p_adjusted >= LEVEL else "better" if difference.value > 0 else "worse"
    if difference.high < margin:
        return "no_useful_gain"
    return "helps" if difference.value > 0 and p_adjusted < LEVEL else "inconclusive"


def judge(question: str, differences: Sequence[Estimate], margin: float) -> list[Judgement]:
    adjusted = holm(np.array([own.p for own in differences])).tolist()
    return [Judgement(p, _verdict(question, own, p, margin)) for own, p in zip(differences, adjusted, strict=True)]
