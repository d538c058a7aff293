"""LP-β (Gehler and Nowozin 2009): the convex combination of scores with the largest soft margin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pulp

from omicsworth.core.arrays import FloatMatrix, FloatVector
from omicsworth.integration.combiners import Combiner, summing_to_one
from omicsworth.outcomes.binary import signs
from omicsworth.outcomes.outcome import Outcome


@dataclass(frozen=True)
class LpBeta(Combiner):
    """Minimise −ρ + Σξᵢ/(νn), subject to tᵢ·Σβₘzᵢₘ + ξᵢ ≥ ρ, Σβ = 1, β ≥ 0 and ξ ≥ 0."""

    nus: Sequence[float]

    def variants(self) -> Sequence[Combiner]:
        return [LpBeta([nu]) for nu in self.nus]

    def weights(self, scores: FloatMatrix, outcome: Outcome) -> FloatVector:
        # The dual has one constraint per score rather than per patient, and its shadow prices are β.
        margins = scores * signs(outcome.labels)[:, None]
        problem = pulp.LpProblem("lp_beta", pulp.LpMinimize)
        emphasis = [problem.add_variable(f"u{row}", 0, 1 / self.nus[0]) for row in range(len(outcome))]
        edge = problem.add_variable("edge")
        problem += edge
        problem += pulp.lpSum(emphasis) == len(outcome)
        limits = [edge >= pulp.LpAffineExpression(zip(emphasis, column.tolist(), strict=True)) for column in margins.T]
        for limit in limits:
            problem += limit
        problem.solve(pulp.COIN_CMD(path=pulp.PULP_CBC_CMD.pulp_cbc_path, mip=False, msg=False))
        if problem.status != pulp.LpStatusOptimal:
            raise RuntimeError(f"CBC ended LP-beta as {pulp.LpStatus[problem.status]}.")
        return summing_to_one(np.maximum([limit.pi for limit in limits], 0))
