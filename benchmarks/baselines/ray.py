"""One outer fold of `ray2014` on scikit-learn, with the protocol's own grids.

It takes the short cuts that scikit-learn offers, which a plain `GridSearchCV` would not: each subset's kernel is
computed once for all SVMs and kernel ridge models, elimination runs once per inner fold, the models without selection
reuse the largest subset's fits, and ridge paths start warm.
"""

import warnings
from functools import partial
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from omicsworth.outcomes.binary import Binary

ON_KERNELS, ON_FEATURES = ("svm", "poly_svm", "kernel_ridge"), ("ridge", "lasso", "forest")


def eliminate(values, labels, options):
    """SVM-RFE's subsets, the smallest first."""
    subsets = [np.arange(values.shape[1])]
    while len(subsets[0]) > 1:
        own = values[:, subsets[0]]
        svm = SVC(kernel="precomputed", C=options.cost).fit(own @ own.T, labels)
        order = np.argsort(-np.abs(svm.dual_coef_[0] @ own[svm.support_]))
        subsets.insert(0, np.sort(subsets[0][order[: len(order) - max(int(options.step * len(order)), 1)]]))
    return subsets


def nearest(subsets, size):
    return int(np.abs(np.log([len(own) / size for own in subsets])).argmin())


def svm_scores(gram, across, labels, cost):
    return SVC(kernel="precomputed", C=cost).fit(gram, labels).decision_function(across)


class Fits:
    """Each learner's scores of `others`, for all its settings or for the setting `only`."""

    def __init__(self, methods, values, labels, others, only=None):
        self.methods, self.values, self.labels, self.others, self.only = methods, values, labels, others, only
        self.products = values @ values.T, others @ values.T

    def _chosen(self, settings):
        return list(settings) if self.only is None else [list(settings)[self.only]]

    def _kernels(self, degrees, penalties):
        kernels = {}
        for degree, penalty in self._chosen(product(degrees, penalties)):
            if degree not in kernels:
                kernels[degree] = [(own / self.values.shape[1] + 1) ** degree for own in self.products]
            yield *kernels[degree], penalty

    def svm(self):
        return [svm_scores(*self.products, self.labels, cost) for cost in self._chosen(self.methods.svm.costs)]

    def poly_svm(self):
        grid = self._kernels(self.methods.poly_svm.degrees, self.methods.poly_svm.costs)
        return [svm_scores(gram, across, self.labels, cost) for gram, across, cost in grid]

    def kernel_ridge(self):
        grid = self._kernels(self.methods.kernel_ridge.degrees, self.methods.kernel_ridge.ridges[::-1])
        targets = 2 * (self.labels - self.labels.mean())
        return [KernelRidge(ridge, kernel="precomputed").fit(gram, targets).predict(new) for gram, new, ridge in grid]

    def _path(self, model, costs):
        return [model.set_params(C=cost).fit(self.values, self.labels).decision_function(self.others) for cost in costs]

    def ridge(self):
        return self._path(LogisticRegression(warm_start=True), self._chosen(self.methods.ridge.variances))

    def lasso(self):
        costs = [(variance / 2) ** 0.5 for variance in self._chosen(self.methods.lasso.variances)]
        return self._path(LogisticRegression(l1_ratio=1, solver="liblinear"), costs)

    def forest(self):
        """Only the outer fit picks mtry, by out-of-bag error."""
        is_outer, width = self.only is not None, self.values.shape[1]
        factors = self.methods.forest.mtry if is_outer else [1]
        forests = [
            RandomForestClassifier(self.methods.forest.trees, max_features=mtry, oob_score=is_outer, random_state=0)
            for mtry in sorted({min(max(int(factor * width**0.5), 1), width) for factor in factors})
        ]
        best = max(forests, key=lambda own: getattr(own.fit(self.values, self.labels), "oob_score_", 0))
        return [best.predict_proba(self.others)[:, 1]]


class Fold:
    """Each model is its inner AUC, its inner out-of-fold scores and its test scores."""

    def __init__(self, protocol, labels):
        self.methods, self.labels = protocol.methods, labels
        self.splits = list(StratifiedKFold(protocol.cv.inner_folds, shuffle=True, random_state=0).split(labels, labels))
        self.row_sets = [*(train for train, _ in self.splits), np.arange(len(labels))]

    def tuned(self, trials, refit):
        """`trials` has the scores of every candidate in each inner fold, and `refit` is given the best one's number."""
        aucs = [
            [Binary.of(self.labels[held]).concordance(scores) for scores in own]
            for (_, held), own in zip(self.splits, trials, strict=True)
        ]
        best, inner = int(np.mean(aucs, axis=0).argmax()), np.empty(len(self.labels))
        for (_, held), own in zip(self.splits, trials, strict=True):
            inner[held] = own[best]
        return np.mean(aucs, axis=0)[best], inner, refit(best)

    def classifiers(self, values, test, subsets, with_all=True):
        """`subsets` has the elimination of each of `row_sets`."""
        largest = len(subsets[-1]) - 1
        selected = {name: range(largest + 1) for name in ON_KERNELS} | {
            name: sorted({nearest(subsets[-1], size) for size in getattr(self.methods, name).subset_sizes})
            for name in ON_FEATURES
        }
        searches = [*selected.items(), *((name, [largest]) for name in selected if with_all)]
        trials = [{} for _ in self.splits]
        for (train, held), own, results in zip(self.splits, subsets, trials, strict=False):
            for index, columns in enumerate(own):
                fits = Fits(
                    self.methods, values[np.ix_(train, columns)], self.labels[train], values[np.ix_(held, columns)]
                )
                for name in {name for name, indices in searches if index in indices}:
                    results[name, index] = getattr(fits, name)()

        def refit(name, indices, best):
            position, setting = divmod(best, len(trials[0][name, indices[0]]))
            columns = subsets[-1][indices[position]]
            return getattr(Fits(self.methods, values[:, columns], self.labels, test[:, columns], setting), name)()[0]

        return [
            self.tuned(
                [[scores for index in indices for scores in own[name, index]] for own in trials],
                partial(refit, name, indices),
            )
            for name, indices in searches
        ]

    def search(self, methods, inputs, test, rows_of=lambda inputs, rows, train: inputs[rows]):
        """The best of several functions from training inputs, their labels and new inputs to scores."""
        trials = [
            [own(rows_of(inputs, train, train), self.labels[train], rows_of(inputs, held, train)) for own in methods]
            for train, held in self.splits
        ]
        return self.tuned(trials, lambda best: methods[best](inputs, self.labels, test))

    def late(self, winners):
        scaler = StandardScaler().fit(inner := np.column_stack([model[1] for model in winners]))
        scores, test = scaler.transform(inner), scaler.transform(np.column_stack([model[2] for model in winners]))
        forest = RandomForestClassifier(self.methods.forest.trees, random_state=0)
        families = [
            [lambda own, labels, new: new.mean(axis=1)],
            [lambda own, labels, new: new @ [max(Binary.of(labels).concordance(column) - 0.5, 0) for column in own.T]],
            [
                lambda own, labels, new, cost=cost: svm_scores(own @ own.T, new @ own.T, labels, cost)
                for cost in self.methods.svm.costs
            ],
            [lambda own, labels, new: forest.fit(own, labels).predict_proba(new)[:, 1]],
            [partial(lp_beta, nu) for nu in self.methods.lp_beta.nus],
        ]
        return [self.search(methods, scores, test) for methods in families]

    def fusion(self, kernels, test):
        steps = self.methods.lssvm.weight_steps
        picks = combinations_with_replacement(range(len(kernels)), steps)
        mixtures = [np.bincount(own, minlength=len(kernels)) / steps for own in picks]
        families = [
            [partial(ls_svm, mixture, gamma) for mixture in mixtures for gamma in self.methods.lssvm.gammas],
            [partial(multiple_kernel_svm, cost) for cost in self.methods.mkl.costs],
        ]
        sliced = {}

        def rows_of(inputs, rows, train):
            if (id(rows), id(train)) not in sliced:
                sliced[id(rows), id(train)] = inputs.take(rows, axis=1).take(train, axis=2)
            return sliced[id(rows), id(train)]

        return [self.search(methods, kernels, test, rows_of) for methods in families]


def lp_beta(nu, scores, labels, new):
    """The dual, whose shadow prices are the weights."""
    margins, n_rows = scores * (2 * labels - 1)[:, None], len(labels)
    solved = linprog(
        np.append(np.zeros(n_rows), 1),
        np.column_stack([margins.T, -np.ones(scores.shape[1])]),
        np.zeros(scores.shape[1]),
        [np.append(np.ones(n_rows), 0)],
        [n_rows],
        [(0, 1 / nu)] * n_rows + [(None, None)],
    )
    return new @ -solved.ineqlin.marginals


def ls_svm(mixture, gamma, kernels, labels, new):
    weights = len(labels) / (2 * np.bincount(labels)[labels])
    targets = np.column_stack([2 * labels - 1, np.ones(len(labels))])
    fit = KernelRidge(1 / gamma, kernel="precomputed").fit(np.tensordot(mixture, kernels, 1), targets, weights)
    signed, constant = fit.dual_coef_.T
    return mixture @ (new @ (signed - signed.sum() / constant.sum() * constant))


def multiple_kernel_svm(cost, kernels, labels, new):
    updated = np.full(len(kernels), 1 / len(kernels))
    for _ in range(100):
        mixture, coefficients = updated, np.zeros(len(labels))
        svm = SVC(kernel="precomputed", C=cost).fit(np.tensordot(mixture, kernels, 1), labels)
        coefficients[svm.support_] = svm.dual_coef_[0]
        norms = mixture * np.sqrt(np.maximum(kernels @ coefficients @ coefficients, 0))
        if np.abs((updated := norms / norms.sum()) - mixture).max() < 1e-4:
            break
    return svm.decision_function(np.tensordot(mixture, new, 1))


def modality_kernel(name, table, values, train):
    """Of every patient with the training patients: Daemen's clinical kernel, or the cosine."""
    if name != "clinical":
        units = values / np.linalg.norm(values, axis=1, keepdims=True)
        return units @ units[train].T
    terms = []
    for _, column in table.items():
        own = column.to_numpy() if column.dtype == float else pd.factorize(column)[0]
        distances = np.abs(own[:, None] - own[train])
        terms.append(np.maximum(1 - distances / np.ptp(own[train]), 0) if column.dtype == float else distances == 0)
    return np.mean(terms, axis=0)


@config_context(assume_finite=True, skip_parameter_validation=True)
def run_fold(protocol, tables, labels, train, test):
    """The test scores of `best`, by modalities. `tables` has clinical first."""
    warnings.simplefilter("ignore")
    fold, scaled = Fold(protocol, labels[train]), {}
    for name, table in tables.items():
        values = (pd.get_dummies(table) if name == "clinical" else table).to_numpy(float)
        scaled[name] = MinMaxScaler().fit(values[train]).transform(values)

    def eliminations(values):
        return [eliminate(values[train[rows]], labels[train[rows]], protocol.methods.svmrfe) for rows in fold.row_sets]

    def best(models):
        return max(models, key=lambda model: model[0])

    subsets = {name: eliminations(values) for name, values in scaled.items()}
    winners = {name: best(fold.classifiers(own[train], own[test], subsets[name])) for name, own in scaled.items()}
    for name in list(tables)[1:] if len(tables) > 2 else ():
        winners[f"clinical+{name}"] = best(fold.late([winners["clinical"], winners[name]]))
    joined, starts = np.hstack(list(scaled.values())), np.cumsum([0, *(own.shape[1] for own in scaled.values())])
    within = [
        [
            np.concatenate([part[nearest(part, len(size))] + start for part, start in zip(parts, starts, strict=False)])
            for size in max(parts, key=lambda part: len(part[-1]))
        ]
        for parts in zip(*subsets.values(), strict=True)
    ]
    kernels = np.array([modality_kernel(name, tables[name], scaled[name], train) for name in tables])
    winners["+".join(tables)] = best(
        fold.classifiers(joined[train], joined[test], within)
        + fold.classifiers(joined[train], joined[test], eliminations(joined), with_all=False)
        + fold.fusion(kernels[:, train], kernels[:, test])
        + fold.late([winners[name] for name in tables])
    )
    return {f"best:{name}": model[2] for name, model in winners.items()}
