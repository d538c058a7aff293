"""Cox's negative log partial likelihood with Breslow's ties, and its exact derivatives, in O(n).

Patients are put in time order, where a patient's position is called its *place*. The *tail* of a place is that patient
and all later ones, and each risk set is a tail. A patient's *share* is its part of its own tail's sum of exp(score).
Shares lie between 0 and 1, so nothing overflows, however far the scores are apart.

The Hessian is a sum of variances over risk sets. By Welford's updates, that is a weighted sum of squares of each
patient's deviation from the mean of the later ones. So a Newton step is an ordinary weighted least-squares problem in
those deviations, and the Hessian need not be replaced by its diagonal.
"""

from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector
from omicsworth.core.kernels import allocating_step, compiled_methods, kernel, step
from omicsworth.outcomes.least_squares import LEAST_CURVATURE, Precision


@kernel
def tails(order: Array, scores: Array) -> tuple[Array, Array]:
    """For each place, the logarithm of its tail's sum of exp(score), and its share of that sum."""
    log_sums = np.empty(len(order))
    shares = np.empty(len(order))
    highest = -np.inf
    total = 0.0  # In units of exp(highest).
    for place in range(len(order) - 1, -1, -1):
        score = scores[order[place]]
        if score > highest:
            total *= np.exp(highest - score)
            highest = score
        risk = np.exp(score - highest)
        total += risk
        log_sums[place] = highest + np.log(total)
        shares[place] = risk / total
    return log_sums, shares


@step
def _deviate(order: Array, shares: Array, values: Array, deviations: Array) -> None:
    """For each place, the patient's value less the later patients' mean, which is weighted by exp(score)."""
    mean = 0.0
    for back in range(len(order)):
        place = np.uint64(len(order) - 1 - back)
        value = values[order[place]]
        deviations[place] = value - mean
        mean = (1 - shares[place]) * mean + shares[place] * value


@kernel
def _deviate_columns(order: Array, shares: Array, columns: Array, deviations: Array) -> None:
    for column in range(len(columns)):
        _deviate(order, shares, columns[column], deviations[column])


@compiled_methods
class CoxExpansion(NamedTuple):
    order: Array
    shares: Array
    residuals: Array
    """The martingale residuals, which are the negative gradient, in the patients' own order."""
    curvature: Array
    """For each place, the weight of its squared deviation."""

    @allocating_step
    def hessian_times(self, change: Array) -> Array:
        deviations = np.empty(len(change))
        _deviate(self.order, self.shares, change, deviations)
        product = np.empty(len(change))
        earlier = 0.0
        for place, row in enumerate(self.order):
            product[row] = self.curvature[place] * deviations[place] - self.shares[place] * earlier
            earlier += product[row]
        return product


class CoxLeastSquares(NamedTuple):
    """Its rows are the places, and to centre a column is to take its deviations."""

    order: Array
    shares: Array
    curvature: FloatVector
    residual: FloatVector

    def centre(self, columns: FloatMatrix, precision: Precision) -> FloatMatrix:
        deviations = np.empty(columns.shape, precision)
        _deviate_columns(self.order, self.shares, columns, deviations)
        return deviations

    def score_step(self, change: FloatVector, columns: FloatMatrix, centred: FloatMatrix) -> FloatVector:
        return change.astype(np.float64) @ columns


@compiled_methods
class PartialLikelihood(NamedTuple):
    """The loss, as the ridge and the lasso take it."""

    order: Array
    """The patient at each place."""
    event: Array
    """Whether the patient at each place had the event."""
    n_risk_sets: Array
    """For each place, the number of events whose risk set is its tail."""

    @property
    def has_intercept(self) -> bool:
        return False

    @property
    def null_score(self) -> float:
        return 0.0

    @kernel
    def value_at(self, scores: Array) -> float:
        log_sums, _ = tails(self.order, scores)
        total = 0.0
        for place, row in enumerate(self.order):
            total += self.n_risk_sets[place] * log_sums[place] - self.event[place] * scores[row]
        return total

    @kernel
    def expansion_at(self, scores: Array) -> CoxExpansion:
        _, shares = tails(self.order, scores)
        residuals = np.empty(len(scores))
        curvature = np.empty(len(scores))
        expected_in_tail = 0.0  # The events so far that the model puts on this patient and the later ones.
        for place, row in enumerate(self.order):
            expected_in_tail += self.n_risk_sets[place]
            expected = expected_in_tail * shares[place]
            residuals[row] = self.event[place] - expected
            curvature[place] = expected * (1 - shares[place])
            expected_in_tail -= expected
        return CoxExpansion(order=self.order, shares=shares, residuals=residuals, curvature=curvature)

    def gradient_at(self, scores: Array) -> Array:
        return -self.expansion_at(scores).residuals

    def least_squares_at(self, scores: Array) -> CoxLeastSquares:
        expansion = self.expansion_at(scores)
        martingale = expansion.residuals[self.order]
        earlier = np.cumsum(martingale) - martingale
        return CoxLeastSquares(
            order=self.order,
            shares=expansion.shares,
            curvature=np.maximum(expansion.curvature, LEAST_CURVATURE),
            # Its product with a column's deviations is that of the martingale residuals with the column.
            residual=martingale + expansion.shares * earlier,
        )
