"""One outer fold's nested search over C and subset size for a linear SVM with SVM-RFE, against a loop over SVC."""

from harness import cohort, heading, row, timed  # isort: skip

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from omicsworth.core.matrix import Matrix
from omicsworth.evaluation.fitting import fit_base_models
from omicsworth.evaluation.fold import Patients, Training
from omicsworth.evaluation.selecting import select_fold
from omicsworth.outcomes.binary import Binary
from omicsworth.study.model_plan import ModelPlan
from omicsworth.study.options import Protocol

PROTOCOL = Protocol.model_validate({"models": {"omics": "svmrfe_svm"}})
PLAN, COSTS = ModelPlan(PROTOCOL, {"rna": "expression"}), PROTOCOL.methods.svm.costs


def training_of(values, labels):
    return Training({"rna": Matrix.of(values)}, Binary.of(labels), np.arange(len(labels)), 5, 0)


def with_omicsworth(values, labels, test):
    training = training_of(values, labels)
    selections = select_fold(training, list(PLAN.selections.values()), {}, {"rna": range(values.shape[1])})
    return (
        fit_base_models(training, Patients({"rna": Matrix.of(test)}, len(test)), selections, PLAN.base)
        .predictions[PLAN.base[0].key]
        .test
    )


def eliminate(values, labels):
    """Each subset with its fit at C = 1, which the search reuses."""
    columns = np.arange(values.shape[1])
    while len(columns):
        svm = SVC(kernel="linear").fit(values[:, columns], labels)
        yield columns, svm
        columns = np.sort(columns[np.argsort(-np.abs(svm.coef_[0]))[: len(columns) - max(len(columns) // 2, 1)]])


def with_scikit_learn(values, labels, test):
    aucs = []
    for train, held in training_of(values, labels).splits:
        aucs.append([])
        for columns, unit in eliminate(values[train], labels[train]):
            own, other = values[train][:, columns], values[held][:, columns]
            fits = (unit if cost == 1 else SVC(kernel="linear", C=cost).fit(own, labels[train]) for cost in COSTS)
            aucs[-1].insert(0, [roc_auc_score(labels[held], other @ fit.coef_[0]) for fit in fits])
    size, cost = divmod(np.mean(aucs, axis=0).round(12).argmax(), len(COSTS))
    columns = [own for own, _ in eliminate(values, labels)][::-1][size]
    return SVC(kernel="linear", C=COSTS[cost]).fit(values[:, columns], labels).decision_function(test[:, columns])


heading("Linear SVM with SVM-RFE, one outer fold: seconds (test AUC)", "Patients × features", "ours", "SVC loop", "×")
for n_rows in (200, 600):
    values, labels = cohort(n_rows, 18_000)
    n_train = n_rows * 4 // 5
    values = (values - values[:n_train].min(axis=0)) / np.ptp(values[:n_train], axis=0)
    data = values[:n_train], labels[:n_train], values[n_train:]
    with_omicsworth(values[:50, :20], labels[:50], values[:5, :20])
    runs = [timed(lambda search=search, data=data: search(*data)) for search in (with_omicsworth, with_scikit_learn)]
    row(
        f"{n_rows} × 18000",
        *(f"{seconds:.3g} ({roc_auc_score(labels[n_train:], scores):.3f})" for seconds, scores in runs),
        runs[1][0] / runs[0][0],
    )
