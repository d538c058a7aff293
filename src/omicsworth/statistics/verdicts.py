"""From the differences of one task and question to their verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omicsworth.statistics.intervals import Estimate
from omicsworth.statistics.multiplicity import holm

LEVEL = 0.05
EITHER_WAY = ("assay", "learner")
"""The questions that ask which of two is better. The others ask whether there is a useful gain."""


class Judgement(NamedTuple):
    p_adjusted: float
    verdict: str


def _verdict(question: str, difference: Estimate, p_adjusted: float, margin: float) -> str:
    if question in EITHER_WAY:
        if p_adjusted >= LEVEL:
            return "inconclusive"
        return "better" if difference.value > 0 else "worse"
    if difference.high < margin:
        return "no_useful_gain"
    return "helps" if difference.value > 0 and p_adjusted < LEVEL else "inconclusive"


def judge(question: str, differences: Sequence[Estimate], margin: float) -> list[Judgement]:
    adjusted = holm(np.array([difference.p for difference in differences])).tolist()
    return [
        Judgement(p, _verdict(question, difference, p, margin))
        for difference, p in zip(differences, adjusted, strict=True)
    ]
