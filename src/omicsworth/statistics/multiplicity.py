"""Adjust p-values for the number of tests."""

import numpy as np
from scipy.stats import false_discovery_control

from omicsworth.core.arrays import FloatVector


def holm(p_values: FloatVector) -> FloatVector:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def benjamini_hochberg(p_values: FloatVector) -> FloatVector:
    if not len(p_values):
        return p_values
    return np.atleast_1d(false_discovery_control(p_values))
