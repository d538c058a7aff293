"""The clinical data are fitted first, and the assays fit only what the clinical score leaves.

An assay that repeats the clinical data then gets no weight, and thousands of weak features cannot drown a few strong
clinical ones. Each assay's own evidence sets its share of one joint ridge penalty.
"""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import FloatVector, IndexArray
from omicsworth.core.matrix import Matrix
from omicsworth.learners.base import Design, Fit, Learner, Trial, linear_fit
from omicsworth.learners.bayes import average_over_penalties
from omicsworth.learners.ridge import Axes
from omicsworth.outcomes.folds import Split
from omicsworth.outcomes.outcome import Outcome


class _Stage(NamedTuple):
    """One ridge fit on some modalities, whose Gram matrices are added in proportion to `shares`."""

    axes: Axes
    solution: FloatVector
    designs: list[Design]
    shares: list[float]

    def weights(self) -> list[FloatVector]:
        return [
            share * self.axes.weights(design, self.solution)
            for design, share in zip(self.designs, self.shares, strict=True)
        ]


def _stage(parts: list[Matrix], train: IndexArray, outcome: Outcome, offset: FloatVector | None) -> _Stage:
    designs = [Design(part, part.columns) for part in parts]
    if len(parts) == 1:
        shares = [1.0]
        axes = Axes.of(designs[0], train)
    else:
        shares = [average_over_penalties(Axes.of(design, train), outcome, offset).cost for design in designs]
        axes = Axes(np.tensordot(shares, [design.gram for design in designs], 1), train, dual=True)
    solution = average_over_penalties(axes, outcome, offset).solution
    return _Stage(axes=axes, solution=solution, designs=designs, shares=shares)


def _stages(design: Design, train: IndexArray, outcome: Outcome) -> tuple[_Stage, _Stage]:
    clinical, *assays = design.matrix.parts
    first = _stage([clinical], train, outcome, offset=None)
    clinical_scores = first.solution @ first.axes.coordinates
    return first, _stage(assays, train, outcome, offset=clinical_scores)


class ClinicalFirst(Learner):
    def trial(self, design: Design, split: Split, outcome: Outcome, seed: int) -> Trial:
        first, second = _stages(design, split.train, outcome)
        scores = first.axes.centred_scores(first.solution) + second.axes.centred_scores(second.solution)
        return Trial(scores[None, split.held])

    def fit(self, design: Design, outcome: Outcome, setting: int, seed: int) -> Fit:
        first, second = _stages(design, np.arange(len(outcome)), outcome)
        weights = np.concatenate(first.weights() + second.weights())
        return linear_fit(design, weights, first.solution[-1] + second.solution[-1], "averaged over penalties")
