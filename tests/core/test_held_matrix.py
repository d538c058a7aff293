import tracemalloc

import numpy as np
import pytest

from omicsworth.core.matrix import Matrix, RowsView, side_by_side


def values_of(kind, rng, shape=(40, 5000)):
    values = rng.random(shape) if kind == "floats" else rng.integers(0, 3, shape) / 2
    values[-1, -1] = {"one third": 1 / 3, "one large": 40}.get(kind, 1)
    return values.astype(np.float32)


@pytest.mark.parametrize("kind", ["floats", "calls", "one third", "one large"])
def test_products_equal_those_in_double_precision(kind, rng):
    parts = [values_of(kind, rng), values_of("calls", rng, (40, 7))]
    matrix = side_by_side(list(map(Matrix.of, parts)))
    values = np.hstack(parts).astype(float)
    coefficients = rng.normal(size=40)
    rows = np.array([1, 5, 39])
    for columns in (matrix.columns, matrix.columns[:0], matrix.columns[-5:], np.flatnonzero(rng.random(5007) < 0.6)):
        expected = values[:, columns]
        np.testing.assert_array_equal(matrix.take(columns), expected)
        np.testing.assert_array_equal(RowsView(matrix, rows, columns)[:, 2:9], expected[rows, 2:9])
        np.testing.assert_allclose(matrix.gram_of(columns), expected @ expected.T, rtol=1e-13)
        np.testing.assert_allclose(matrix.combine_rows(coefficients, columns), coefficients @ expected, atol=1e-12)


def test_genotypes_are_held_in_one_byte_each(rng):
    values = values_of("calls", rng, (200, 50_000))
    matrix = Matrix.of(values)
    tracemalloc.start()
    matrix.gram_of(matrix.columns)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * values.size
