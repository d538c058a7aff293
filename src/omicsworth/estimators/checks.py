"""Check and convert the parameters that several estimators take."""

from numbers import Integral
from typing import Any

from sklearn.utils import check_random_state

from omicsworth.learners.forest import default_mtry


def require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


def require_count(name: str, value: Any, least: int) -> None:
    is_valid = isinstance(value, Integral) and int(value) >= least
    require(is_valid, f"{name} must be a whole number of at least {least}, not {value!r}.")


def seed_of(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def features_per_node(max_features: Any, n_columns: int) -> int:
    if max_features == "sqrt":
        return default_mtry(n_columns)
    is_valid = isinstance(max_features, Integral) and 0 < int(max_features) <= n_columns
    require(is_valid, 'max_features must be "sqrt" or a number of columns.')
    return int(max_features)
