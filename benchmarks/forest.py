"""The forest with out-of-bag scores, against ranger, scikit-learn and scikit-learn-intelex."""

from harness import cohort, heading, row, timed, timed_in_r  # isort: skip

import numpy as np
from sklearn import ensemble
from sklearn.metrics import roc_auc_score
from sklearnex import ensemble as intel

from omicsworth import RandomForest

SHAPES = [(256, 8), (256, 100), (1115, 19), (1115, 100), (256, 19_000)]
# Hard votes are ranger's fastest mode, and it gives out-of-bag votes only through a second, untimed pass.
RANGER = "ranger(x = x, y = y, num.trees = 500, num.threads = 1, keep.inbag = TRUE, verbose = FALSE)"
RANGER_VOTES = """{ out <- simplify2array(fit$inbag.counts) == 0
    rowSums((predict(fit, x, predict.all = TRUE, num.threads = 1)$predictions == 2) * out) / rowSums(out) }"""


def compare(name, values, labels):
    models = {
        "ours": RandomForest(500, random_state=0),
        "intelex": intel.RandomForestClassifier(500, oob_score=True, n_jobs=1, random_state=0),
    }
    if len(values) < 5000:  # Beyond this scikit-learn takes minutes, and is the slowest anyway.
        models["scikit-learn"] = ensemble.RandomForestClassifier(500, oob_score=True, n_jobs=1, random_state=0)
    runs = {
        own: timed(lambda model=model: model.fit(values, labels).oob_decision_function_[:, 1], 1)
        for own, model in models.items()
    }
    runs["ranger"] = timed_in_r("library(ranger)", RANGER, RANGER_VOTES, values, labels, 1)
    ours, fastest = runs["ours"][0], min(seconds for own, (seconds, _) in runs.items() if own != "ours")
    cells = [
        f"{runs[own][0]:.3g} ({roc_auc_score(labels, runs[own][1]):.3f})" if own in runs else ""
        for own in ("ours", "ranger", "intelex", "scikit-learn")
    ]
    row(name, *cells, runs["ranger"][0] / ours, fastest / ours)
    return fastest / ours


RandomForest(1).fit(*cohort(20, 5))
heading(
    "Forest, 500 trees: seconds (out-of-bag AUC)",
    "n × p",
    "ours",
    "ranger",
    "intelex",
    "scikit-learn",
    "× ranger",
    "× fastest",
)
ratios = [compare(f"{n} × {p}", *cohort(n, p)) for n, p in SHAPES]
values, labels = cohort(1115, 100)
compare("1115 × 100, tied", values.round(1), labels)
compare("1115 × 100, calls", values.round().clip(-1, 1), labels)
compare("10000 × 19", *cohort(10_000, 19))
print(f"\nGeometric mean over the first five: {np.exp(np.log(ratios).mean()):.1f} times the fastest peer.")
