"""Which assay predicts the outcome, whether combining assays helps, and how small the model can be."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from omicsworth.api import evaluate, read_task
    from omicsworth.errors import InputError
    from omicsworth.estimators import MDFS, SVMRFE, Boruta, ComBat, CoxLasso, CoxRidge, RandomForest, SurvivalForest
    from omicsworth.model.predicting import load_model

__all__ = [
    "MDFS",
    "SVMRFE",
    "Boruta",
    "ComBat",
    "CoxLasso",
    "CoxRidge",
    "InputError",
    "RandomForest",
    "SurvivalForest",
    "evaluate",
    "load_model",
    "read_task",
]
_MODULES = {"InputError": "errors", "evaluate": "api", "load_model": "model.predicting", "read_task": "api"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line and the Snakefile load no numeric library.
    if name in __all__:
        return getattr(import_module(f"omicsworth.{_MODULES.get(name, 'estimators')}"), name)
    raise AttributeError(f"module 'omicsworth' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
