"""Drop values at random. A cell's luck follows from its library and its feature, never from what else is being read."""

import math

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector
from omicsworth.core.kernels import kernel, step

PLENTY = 1000
"""With so many reads left, counting adds 3% of noise, which is too little to give the depth away."""
MOST_SUMMED = 16


@step
def _uniform(seed: np.uint64, stream: np.uint64) -> float:
    """SplitMix64 (Steele et al. 2014), strictly between 0 and 1."""
    bits = seed + stream * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return (float(bits >> np.uint64(12)) + 0.5) / 2.0**52


@step
def _binomial_quantile(uniform: float, n_trials: float, chance: float) -> float:
    """For a chance of at most a half. It is exact for small means, and has the right mean and variance for others."""
    mean = n_trials * chance
    if mean > MOST_SUMMED:
        deviate = math.log(uniform / (1 - uniform)) * math.sqrt(3) / math.pi
        return min(max(np.rint(mean + deviate * math.sqrt(mean * (1 - chance))), 0), n_trials)
    odds = chance / (1 - chance)
    mass = (1 - chance) ** n_trials
    successes = 0.0
    while uniform > mass and successes < n_trials:
        uniform -= mass
        successes += 1
        mass *= odds * (n_trials - successes + 1) / successes
    return successes


@kernel
def drop_reads(
    amounts: FloatMatrix, sizes: FloatVector, seeds: Array, weights: FloatVector, streams: Array, common_size: float
) -> None:
    """In place. A read amounts to its row's size times its column's weight. Sizes rise to `common_size`."""
    for column in range(amounts.shape[1]):
        if weights[column] == 0:
            continue
        new_size = common_size * weights[column]
        for row in range(amounts.shape[0]):
            chance = sizes[row] / common_size
            if not (chance < 1 and 0 < amounts[row, column] < PLENTY * new_size):
                continue
            n_reads = np.rint(amounts[row, column] / (sizes[row] * weights[column]))
            uniform = _uniform(seeds[row], streams[column])
            if chance <= 0.5:
                n_kept = _binomial_quantile(uniform, n_reads, chance)
            else:
                n_kept = n_reads - _binomial_quantile(uniform, n_reads, 1 - chance)
            amounts[row, column] = n_kept * new_size


@kernel
def uniforms(seeds: Array, streams: Array) -> FloatMatrix:
    """A row per seed and a column per stream."""
    drawn = np.empty((len(seeds), len(streams)))
    for row in range(len(seeds)):
        for column in range(len(streams)):
            drawn[row, column] = _uniform(seeds[row], streams[column])
    return drawn
