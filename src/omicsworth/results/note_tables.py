"""The table of notes: warnings that put verdicts in doubt, and what the design and the data made the run do."""

from collections.abc import Iterator

import numpy as np

from omicsworth.results.doubts import doubts
from omicsworth.results.task_results import Row, TaskResults
from omicsworth.study.keys import joined
from omicsworth.study.methods.selector_methods import BORUTA


def _design_notes(task: TaskResults) -> Iterator[str]:
    outline = task.outline
    data = task.data
    if data.imported_folds is not None:
        yield (
            "The folds were imported, but replicates were moved into one."
            if data.replicates
            else "The folds were imported."
        )
    if outline.group:
        one_class = sum(np.ptp(data.outcome.strata[data.groups == group]) == 0 for group in np.unique(data.groups))
        yield (
            f"Patients with the same {outline.group} stayed together, in the outer and inner folds. Its "
            f"{data.groups.max() + 1} groups, {one_class} of them with a single class, were merged into "
            f"{task.protocol.cv.folds} folds that each hold both classes."
        )
        if outline.batch and outline.batch.casefold() == outline.group.casefold():
            yield "ComBat was skipped, because the batches themselves were held out."
    if not outline.batch and len(outline.kinds) > 1:
        yield "No batch column was given, so batch effects were neither checked nor corrected."
    yield from data.outcome.notes()


def _preprocessing_notes(task: TaskResults) -> Iterator[str]:
    for name, folds in task.summary.preprocessing.items():
        if count := sum(fold.mean_only for fold in folds):
            yield (
                f"A single-patient batch made ComBat mean-only for {name} in {count} of {len(folds)} folds, which "
                "leaves much of the batch effect."
            )
        if count := sum(fold.filter_skipped for fold in folds):
            yield (
                f"The intensity filter would have left little or nothing of {name} in {count} of {len(folds)} folds, "
                "so it was not applied there."
            )


def _selection_notes(task: TaskResults) -> Iterator[str]:
    for key, folds in task.summary.selected.items():
        selector = task.protocol.method_table.calls[key.name]
        name = joined(key.modalities)
        if selector.method is BORUTA and (count := sum(fold.n_discovered == 0 for fold in folds)):
            yield (
                f"Boruta confirmed nothing in {name} in {count} of {len(folds)} folds, which kept the tentative "
                "variables, or else all."
            )
        elif count := sum(not fold.features for fold in folds):
            yield (
                f"{selector.label} selected nothing in {name} in {count} of {len(folds)} folds. There, its models "
                "predict the prevalence and combinations leave them out."
            )


def _method_notes(task: TaskResults) -> Iterator[str]:
    """Sentences for the methods text, about steps that only some data call for."""
    yield from task.data.outcome.methods()
    if task.data.replicates:
        yield "Patients with nearly identical profiles were found without the outcome, and kept in one fold."


def notes(task: TaskResults) -> Iterator[Row]:
    """A warning's `modality` is the one whose verdicts it concerns, and is empty if it concerns all."""
    for finding in doubts(task):
        yield {"level": "warning", "note": finding.fact, "modality": finding.modality, "advice": finding.advice}
    for note in (*_design_notes(task), *_preprocessing_notes(task), *_selection_notes(task)):
        yield {"level": "note", "note": note, "modality": "", "advice": ""}
    for note in _method_notes(task):
        yield {"level": "method", "note": note, "modality": "", "advice": ""}
