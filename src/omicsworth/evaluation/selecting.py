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
from omicsworth.study.keys import Modalities, ModelKey
from omicsworth.study.steps import Part, SelectionStep


class Selected(Record):
    """One selection on the outer training fold, for the tables. A count that was not asked for is UNCOUNTED."""

    features: tuple[str, ...]
    n_candidates: int
    n_uncorrelated: int
    n_discovered: int
    n_uncorrelated_discoveries: int


class FoldSelections(Record):
    subsets: dict[ModelKey, tuple[Subsets, ...]]
    """For each selection, one entry for each of `Training.row_sets`."""
    selected: dict[ModelKey, Selected]

    def of(self, part: Part, training: Training) -> tuple[Subsets, ...]:
        if part.selection is not None:
            return self.subsets[part.selection]
        matrix = training.matrix(part.modalities)
        return (single_set(matrix.columns, matrix.n_columns),) * len(training.row_sets)


def _select(selector: Selector, matrix: Matrix, training: Training, key: ModelKey, index: int) -> Subsets:
    if not matrix.n_columns:
        return single_set(matrix.columns, 0)
    seed = derive_seed(training.seed, str(key), index)
    return selector.select(matrix, training.row_sets[index], training.outcomes[index], seed)


def _selected(step: SelectionStep, outer: Subsets, matrix: Matrix, names: Sequence[str], uncorrelated: int) -> Selected:
    # A column that marks a feature's gaps counts as that feature.
    features = matrix.variable % len(names)
    variables = np.unique(features[outer.columns(outer.nearest(step.reported_size))])
    return Selected(
        features=tuple(names[variable] for variable in variables),
        n_candidates=len(np.unique(features)),
        n_uncorrelated=uncorrelated,
        n_discovered=outer.n_discovered,
        n_uncorrelated_discoveries=outer.n_uncorrelated,
    )


def select_fold(
    training: Training,
    steps: Sequence[SelectionStep],
    fixed: Mapping[ModelKey, Subsets],
    names: Mapping[str, Sequence[str]],
) -> FoldSelections:
    """`fixed` holds selections that the study asked to make once, on the whole cohort. `names` are the features'."""
    subsets = {}
    selected = {}
    n_uncorrelated: dict[Modalities, int] = {}
    n_sets = len(training.row_sets)
    for step in steps:
        selector = step.selector.build()
        matrix = training.matrix(step.modalities)
        if step.key in fixed:
            subsets[step.key] = (fixed[step.key],) * n_sets
        else:
            # Last to first, since the outer fold is the largest.
            found = map_threads(partial(_select, selector, matrix, training, step.key), reversed(range(n_sets)))
            subsets[step.key] = tuple(reversed(found))
        if step.selector.options.get("count_uncorrelated") and step.modalities not in n_uncorrelated:
            kept = selector.prune(matrix, np.arange(matrix.n_rows), matrix.columns, matrix.n_columns)
            n_uncorrelated[step.modalities] = len(kept)
        if len(step.modalities) == 1:
            uncorrelated = n_uncorrelated.get(step.modalities, UNCOUNTED)
            selected[step.key] = _selected(step, subsets[step.key][-1], matrix, names[step.modalities[0]], uncorrelated)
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
