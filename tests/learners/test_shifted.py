import numpy as np
import pytest

from omicsworth.learners.shifted import solve_shifted


@pytest.mark.parametrize("n_rows", [2, 3, 30, 31, 32, 33, 63, 64, 200])
@pytest.mark.parametrize("n_columns", [1, 40, 2000])
def test_every_shift_equals_a_direct_solution_whatever_the_rank(rng, n_rows, n_columns):
    values = rng.random((n_rows, n_columns))
    right_side = rng.normal(size=n_rows)
    shifts = [1, 1e-5, 0.01]
    gram = values @ values.T / n_columns + 1
    for found, shift in zip(solve_shifted(gram, right_side, shifts), shifts, strict=True):
        expected = np.linalg.solve(gram + shift * np.eye(n_rows), right_side)
        np.testing.assert_allclose(found, expected, atol=1e-7 * np.abs(expected).max(), rtol=0)


def test_a_kernel_of_zeros_only_divides_by_the_shift(rng):
    right_side = rng.normal(size=50)
    np.testing.assert_allclose(solve_shifted(np.zeros((50, 50)), right_side, [0.5])[0], 2 * right_side)
