"""Tables about the patients and their data: who was analysed, and what was dropped, corrected or suspicious."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from omicsworth.core.arrays import FloatVector
from omicsworth.results.task_results import Row, TaskResults
from omicsworth.study.keys import joined
from omicsworth.study.methods.selector_methods import BORUTA


def tasks(task: TaskResults) -> Iterator[Row]:
    yield {
        "outcome": task.outline.outcome,
        "n": len(task.data.outcome),
        **task.data.outcome.counts(),
        "modalities": joined(task.outline.kinds),
        "groups": len(np.unique(task.data.groups)),
    }


def patient_flow(task: TaskResults) -> Iterator[Row]:
    remaining = len(task.data.outcome) + sum(map(len, task.data.left_out.values()))
    yield {"step": "in the clinical table", "left_out": 0, "remaining": remaining}
    for reason, patients in task.data.left_out.items():
        remaining -= len(patients)
        yield {"step": reason, "left_out": len(patients), "remaining": remaining}


def patients_left_out(task: TaskResults) -> Iterator[Row]:
    return (
        {"patient": patient, "reason": reason}
        for reason, patients in task.data.left_out.items()
        for patient in patients
    )


def reading_notes(task: TaskResults) -> Iterator[Row]:
    """Every sample and feature that the readers set aside or renamed, and each feature that the final fold dropped."""
    dropped = task.final.dropped_features if task.final else {}
    for name, notes in task.data.reading_notes.items():
        for cause, items in (
            notes | {f"feature {fate.replace('_', ' ')}": own for fate, own in dropped.get(name, {}).items()}
        ).items():
            for item in items:
                yield {"modality": name, "note": cause, "item": item}


def overlap(task: TaskResults) -> Iterator[Row]:
    for name, (measured, lost) in task.data.overlap.items():
        own = {"modality": name, "kind": task.outline.kinds[name], "features": task.data.n_features[name]}
        yield own | {"labelled_patients": measured, "lost_to_it_alone": lost}


def _quartiles(values: FloatVector) -> str:
    known = values[~np.isnan(values)]
    return "{:.4g} ({:.4g} to {:.4g})".format(*np.quantile(known, [0.5, 0.25, 0.75])) if len(known) else ""


def characteristics(task: TaskResults) -> Iterator[Row]:
    classes = task.data.outcome.stratum_masks()
    for predictor, values in zip(task.data.predictors, task.data.clinical.T, strict=True):
        counted = {level: values == code for code, level in enumerate(predictor.spellings)}
        if not counted and len(levels := np.unique(values[~np.isnan(values)])) <= 6:
            counted = {f"{level:g}": values == level for level in levels}
        elif not counted:
            yield {"predictor": predictor.name, "level": "median (quartiles)"} | {
                name: _quartiles(values[own]) for name, own in classes.items()
            }
        for level, members in (counted | {"missing": np.isnan(values)}).items():
            if members.any():
                yield {"predictor": predictor.name, "level": level} | {
                    name: f"{members[own].sum()} ({members[own].mean():.0%})" for name, own in classes.items()
                }


def preprocessing(task: TaskResults) -> Iterator[Row]:
    """Counts are means over the training folds."""
    for name, folds in task.summary.preprocessing.items():
        yield {
            "modality": name,
            "scale": Counter(own.scale for own in folds).most_common(1)[0][0],
            "log": any(own.log for own in folds),
            **{fate: np.mean([own.fates[fate] for own in folds]) for fate in folds[0].fates},
            **{
                count: np.mean([getattr(own, count) for own in folds])
                for count in ("batches", "pooled_batches", "uncorrected_test_patients")
            },
            "mean_only_folds": sum(own.mean_only for own in folds),
        }


def batches(task: TaskResults) -> Iterator[Row]:
    """Principal components of all patients. They describe the data, and no model uses them."""
    for name, views in task.final.batch_views.items() if task.final else ():
        for stage, view in zip(
            ("before ComBat", "after ComBat") if len(views) == 2 else ("not corrected",), views, strict=True
        ):
            for batch, (first, second) in sorted(zip(task.data.batches, view.components.tolist(), strict=True)):
                yield {
                    "modality": name,
                    "stage": stage,
                    "batch_share": view.share,
                    "batch": batch,
                    "pc1": first,
                    "pc2": second,
                }


def _design_notes(task: TaskResults) -> Iterator[str]:
    outline, data, n_folds = task.outline, task.data, task.protocol.cv.folds
    if data.imported_folds is not None:
        yield "The folds were imported."
    if outline.group:
        one_class = sum(np.ptp(data.outcome.strata[data.groups == group]) == 0 for group in np.unique(data.groups))
        yield (
            f"Patients with the same {outline.group} stayed together, in the outer and inner folds. Its "
            f"{data.groups.max() + 1} "
            f"groups, {one_class} of them with a single class, were merged into {n_folds} folds that each hold "
            "both classes."
        )
        if outline.batch and outline.batch.casefold() == outline.group.casefold():
            yield "ComBat was skipped, because the batches themselves were held out."
    if not outline.batch and len(outline.kinds) > 1:
        yield "No batch column was given, so batch effects were neither checked nor corrected."
    for name, folds in task.summary.preprocessing.items():
        if count := sum(own.mean_only for own in folds):
            yield (
                f"A single-patient batch made ComBat mean-only for {name} in {count} of {len(folds)} folds, which "
                "leaves much of the batch effect."
            )
    for key, folds_selected in task.summary.selected.items():
        selector = task.protocol.method_table.calls[key.name]
        name = joined(key.modalities)
        if selector.method is BORUTA and (count := sum(own.n_discovered == 0 for own in folds_selected)):
            yield (
                f"Boruta confirmed nothing in {name} in {count} of {len(folds_selected)} folds, which kept the "
                "tentative variables, or else all."
            )
        elif count := sum(not own.features for own in folds_selected):
            yield (
                f"{selector.label} selected nothing in {name} in {count} of {len(folds_selected)} "
                "folds. There, its "
                "models predict the prevalence and combinations leave them out."
            )


def notes(task: TaskResults) -> Iterator[Row]:
    for level, own in (("warning", task.data.warnings), ("note", _design_notes(task))):
        for note in own:
            yield {"level": level, "note": note}
