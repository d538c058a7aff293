"""The survival forest against grf, and cross-validated Cox models against glmnet and scikit-survival.

Times are CPU seconds on one thread, the least of as many runs as start within two seconds. C is Harrell's, on 1,000
new patients. Every Cox model gets the same five folds. Name `forest` or `cox` on the command line to run only that.
"""

from harness import RSCRIPT, heading, row  # isort: skip

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored

from omicsworth import CoxLasso, CoxRidge, SurvivalForest
from omicsworth.outcomes.survival import Survival

SHAPES = [(300, 100), (1100, 20), (1100, 100), (300, 19_000)]
N_NEW = 1000
N_FOLDS = 5
ENOUGH = 2.0
# grf's fastest mode: no honesty and no out-of-bag scores. Ours include out-of-bag scores and their C.
GRF = """survival_forest(x, time, event, num.trees = 500, mtry = floor(sqrt(ncol(x))), min.node.size = 15,
    sample.fraction = 0.632, honesty = FALSE, compute.oob.predictions = FALSE, fast.logrank = TRUE, num.threads = 1)"""
GRF_SCORES = 'rowSums(-log(predict(fit, new, prediction.type = "Nelson-Aalen", num.threads = 1)$predictions))'
GLMNET = 'cv.glmnet(x, survival::Surv(time, event), family = "cox", alpha = {l1_ratio}, foldid = fold)'
GLMNET_SCORES = 'predict(fit, new, s = "lambda.min")'


class Cohort(NamedTuple):
    values: np.ndarray
    y: np.ndarray
    folds: np.ndarray
    new_values: np.ndarray
    new_y: np.ndarray

    def splits(self):
        return [(np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)) for fold in range(N_FOLDS)]

    def concordance(self, scores):
        return concordance_index_censored(self.new_y["event"], self.new_y["time"], scores)[0]


class Run(NamedTuple):
    seconds: float
    concordance: float

    def __str__(self):
        return f"{self.seconds:.3g} ({self.concordance:.3f})"


def simulate(n_rows, n_columns, seed=0):
    """A hidden risk, which a hundredth of the features, and at least five, measure with noise. Half are censored."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=n_rows + N_NEW)
    values = rng.normal(size=(len(risk), n_columns))
    carrying = max(n_columns // 100, 5)
    values[:, :carrying] = 0.6 * risk[:, None] + 0.8 * values[:, :carrying]
    death = rng.exponential(np.exp(-risk))
    censoring = rng.exponential(size=len(risk))
    y = np.rec.fromarrays([death <= censoring, np.minimum(death, censoring)], names="event,time")
    return Cohort(values[:n_rows], y[:n_rows], np.arange(n_rows) % N_FOLDS, values[n_rows:], y[n_rows:])


def cpu_time(work):
    times = []
    while sum(times) < ENOUGH and len(times) < 10:
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return min(times), result


def run_ours(model, cohort):
    seconds, _ = cpu_time(lambda: model.fit(cohort.values, cohort.y))
    return Run(seconds, cohort.concordance(model.predict(cohort.new_values)))


def run_in_r(package, work, scores, cohort):
    table = np.column_stack([cohort.y["time"], cohort.y["event"], cohort.folds + 1, cohort.values])
    script = f"""
        suppressMessages({{ library({package}); library(survival) }}); set.seed(1)
        data <- matrix(readBin("data", "double", {table.size}), {len(table)})
        time <- data[, 1]; event <- data[, 2]; fold <- data[, 3]; x <- data[, -(1:3)]; times <- c()
        while (sum(times) < {ENOUGH} && length(times) < 10) times <- c(times, sum(system.time(fit <- {work})[1:2]))
        new <- matrix(readBin("new", "double", {cohort.new_values.size}), {N_NEW})
        writeBin(as.double(c(min(times), {scores})), "result")
    """
    with tempfile.TemporaryDirectory() as folder:
        table.T.tofile(Path(folder, "data"))
        cohort.new_values.T.tofile(Path(folder, "new"))
        Path(folder, "script.R").write_text(script)
        subprocess.run([RSCRIPT, "script.R"], cwd=folder, check=True, capture_output=True)
        result = np.fromfile(Path(folder, "result"))
    return Run(result[0], cohort.concordance(result[1:]))


def run_coxnet(l1_ratio, cohort):
    """Only its six paths are timed. It has no cross-validation, so our loss then chooses among them."""

    def fit_paths():
        whole = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio).fit(cohort.values, cohort.y)
        of_fold = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, alphas=whole.alphas_)
        return whole, [of_fold.fit(cohort.values[train], cohort.y[train]).coef_ for train, _ in cohort.splits()]

    seconds, (whole, paths) = cpu_time(fit_paths)
    outcome = Survival.of(cohort.y["event"], cohort.y["time"])
    of_all = outcome.partial_likelihood()
    losses = np.zeros(min(path.shape[1] for path in paths))
    for (train, _), path in zip(cohort.splits(), paths, strict=True):
        of_training = outcome.take(train).partial_likelihood()
        for index, scores in enumerate(path.T[: len(losses)] @ cohort.values.T):
            losses[index] += of_all.value_at(scores) - of_training.value_at(scores[train])
    return Run(seconds, cohort.concordance(cohort.new_values @ whole.coef_[:, losses.argmin()]))


def compare_forests():
    heading("Survival forest, 500 trees: CPU seconds (C)", "n × p", "ours", "grf, fast log-rank", "× grf")
    ratios = []
    for n_rows, n_columns in SHAPES:
        cohort = simulate(n_rows, n_columns)
        ours = run_ours(SurvivalForest(500, random_state=0), cohort)
        grf = run_in_r("grf", GRF, GRF_SCORES, cohort)
        ratios.append(grf.seconds / ours.seconds)
        row(f"{n_rows} × {n_columns}", ours, grf, ratios[-1])
    print(f"\nGeometric mean: {np.exp(np.log(ratios).mean()):.1f} times grf.")


def compare_cox_models():
    heading("Cox at 300 × 19000, 5 folds: CPU seconds (C)", "penalty", "ours", "glmnet", "Coxnet", "× faster peer")
    cohort = simulate(300, 19_000)

    def compare(name, model, peers):
        ours = run_ours(model, cohort)
        row(name, ours, *peers, min(peer.seconds for peer in peers) / ours.seconds)

    # Coxnet has no pure ridge.
    peers = [run_in_r("glmnet", GLMNET.format(l1_ratio=0), GLMNET_SCORES, cohort), run_coxnet(0.01, cohort)]
    compare("ridge", CoxRidge(cv=cohort.splits()), peers)

    peers = [run_in_r("glmnet", GLMNET.format(l1_ratio=1), GLMNET_SCORES, cohort), run_coxnet(1, cohort)]
    lasso = CoxLasso(cv=cohort.splits())
    compare("lasso, stopping early by default", lasso, peers)
    every_penalty = lasso.alphas_[0] * np.geomspace(1, 0.01, 100)
    compare("lasso, all 100 penalties", CoxLasso(every_penalty, cv=cohort.splits()), peers)


if __name__ == "__main__":
    warm_up = simulate(60, 80)
    for estimator in (SurvivalForest(1), CoxRidge(), CoxLasso()):
        estimator.fit(warm_up.values, warm_up.y)
    parts = {"forest": compare_forests, "cox": compare_cox_models}
    for part in sys.argv[1:] or parts:
        parts[part]()
