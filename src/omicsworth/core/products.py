"""Products with held columns, which are read in place and in their own type."""

import numpy as np

from omicsworth.core.arrays import Array
from omicsworth.core.kernels import summing_kernel


@summing_kernel
def column_products(held: Array, columns: Array, coefficients: Array) -> Array:
    """`held` has one *column* per row."""
    products = np.empty(len(columns))
    for position, column in enumerate(columns):
        values = held[column]
        total = 0.0
        for row in range(len(coefficients)):
            total += values[row] * coefficients[row]
        products[position] = total
    return products
