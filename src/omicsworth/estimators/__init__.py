"""scikit-learn estimators over the same code that the workflow runs."""

from omicsworth.estimators.batch_correction import ComBat
from omicsworth.estimators.cox_models import CoxLasso, CoxRidge
from omicsworth.estimators.survival_forest import SurvivalForest
from omicsworth.estimators.two_classes import MDFS, SVMRFE, Boruta, RandomForest

__all__ = ["MDFS", "SVMRFE", "Boruta", "ComBat", "CoxLasso", "CoxRidge", "RandomForest", "SurvivalForest"]
