import numba
import numpy as np
from scipy.stats import entropy

from omicsworth.selection.entropy import split_entropy


def test_the_entropy_of_a_split_is_right_to_single_precision(rng):
    compiled = numba.njit(lambda first, second: split_entropy(first, second))
    counts = np.exp(rng.uniform(-5, 11, (2000, 2))).astype(np.float32)
    expected = counts.sum(axis=1, dtype=float) * entropy(counts.astype(float), base=2, axis=1)
    np.testing.assert_allclose([compiled(*pair) for pair in counts], expected, rtol=1e-6)
