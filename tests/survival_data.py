"""Survival inputs for tests, and the textbook formulas that judge the results."""

import numpy as np
import pandas as pd
from references import GOLDEN
from scipy.special import logsumexp

NARROW = ["surv_untied", "surv_tied", "surv_heavy"]


def structured(event, time):
    return np.rec.fromarrays([event, time], names="event,time")


def golden_cohort(name):
    """The features, `y` and the whole table."""
    table = pd.read_csv(GOLDEN / f"{name}.tsv", sep="\t")
    return table.filter(regex="^x").to_numpy(), structured(table["event"] == 1, table["time"]), table


def simulated_cohort(seed, n_rows, n_columns, effect=1.0, tied=False):
    """The first feature times `effect` is the log hazard. About half are censored, and tied times include 0."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, n_columns))
    death = rng.exponential(10 * np.exp(-effect * values[:, 0]))
    censoring = rng.exponential(10, n_rows)
    time = np.minimum(death, censoring)
    return values, structured(death <= censoring, np.floor(time) if tied else time)


def _risk_set_scores(y, scores):
    """One row per event, with −∞ for those who are not at risk."""
    return np.where(y.time >= y.time[y.event, None], scores, -np.inf)


def cox_loss(y, scores):
    return logsumexp(_risk_set_scores(y, scores), axis=1).sum() - scores[y.event].sum()


def risk_set_chances(y, scores):
    at_risk = _risk_set_scores(y, scores)
    return np.exp(at_risk - logsumexp(at_risk, axis=1, keepdims=True))


def martingale_residuals(y, scores):
    return y.event - risk_set_chances(y, scores).sum(axis=0)


def harrell_by_pairs(y, scores):
    outlasted = (y.time > y.time[:, None]) | ((y.time == y.time[:, None]) & ~y.event)
    credit = (np.sign(scores[:, None] - scores) + 1) / 2
    return credit[y.event[:, None] & outlasted].mean()
