"""Run each selector on the training fold, and again within each of its inner folds."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from omicsworth.core.matrix import Matrix
from omicsworth.core.records import Record
from omicsworth.core.seeds import derive_seed
from omicsworth.core.threads import map_threads
from omicsworth.evaluation.fold import Training
from omicsworth.selection.subsets import UNCOUNTED, Selector, Subsets, single_set
from omicsworth.study.model_plan import SelectionStep
from omicsworth.study.naming import split_key


class Selected(Record):
    """One selection on the outer training fold, for the tables. A count that was not asked for is UNCOUNTED."""

    features: tuple[str, ...]
    n_candidates: int
    n_uncorrelated: int
    n_discovered: int
    n_uncorrelated_discoveries: int


class FoldSelections(Record):
    subsets: dict[str, tuple[Subsets, ...]]
    """For each selection, one entry for each of `Training.row_sets`."""
    selected: dict[str, Selected]

    def of(self, key: str, training: Training) -> tuple[Subsets, ...]:
        selector, modalities = split_key(key)
        if selector != "all":
            return self.subsets[key]
        matrix = training.matrix(tuple(modalities.split("+")))
        return (single_set(matrix.columns, matrix.n_columns),) * len(training.row_sets)


def select(selector: Selector, matrix: Matrix, training: Training, key: str, index: int) -> Subsets:
    if not matrix.n_columns:
        return single_set(matrix.columns, 0)
    rows = training.row_sets[index]
    return selector.select(matrix, rows, training.labels[rows], derive_seed(training.seed, key, index))


def select_fold(
    training: Training, steps: Sequence[SelectionStep], fixed: Mapping[str, Subsets], names: Mapping[str, Sequence[str]]
) -> FoldSelections:
    """`fixed` holds selections that the study asked to make once, on the whole cohort. `names` are the features'."""
    subsets, selected, n_sets = {}, {}, len(training.row_sets)
    counted: dict[tuple[str, ...], int] = {}
    for step in steps:
        selector, matrix = step.selector.build(), training.matrix(step.modalities)
        run = partial(select, selector, matrix, training, step.key)
        # Last to first, since the outer fold is the largest.
        own = [fixed[step.key]] * n_sets if step.key in fixed else map_threads(run, reversed(range(n_sets)))
        outer, subsets[step.key] = own[0], tuple(reversed(own))
        if step.selector.options.get("count_uncorrelated") and step.modalities not in counted:
            counted[step.modalities] = len(
                selector.prune(matrix, np.arange(matrix.n_rows), matrix.columns, matrix.n_columns)
            )
        if len(step.modalities) == 1:
            variables = np.unique(matrix.variable[outer.columns(outer.nearest(step.reported_size))])
            features = tuple(names[step.modalities[0]][variable] for variable in variables)
            counts = counted.get(step.modalities, UNCOUNTED), outer.n_discovered, outer.n_uncorrelated
            selected[step.key] = Selected(features, len(np.unique(matrix.variable)), *counts)
    return FoldSelections(subsets, selected)


def concatenated(parts: Sequence[Subsets]) -> Subsets:
    """Selections within modalities as one over their concatenation: at each size, each gives its nearest set."""
    if len(parts) == 1:
        return parts[0]
    sizes = max(reversed(parts), key=lambda part: len(part.sizes)).sizes
    entries = []
    for part in parts:
        taken = [part.nearest(size) for size in sizes]
        entries.append(np.searchsorted(taken, part.entry).astype(np.int16))
    return Subsets(sizes, np.concatenate(entries))
