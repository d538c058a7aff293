"""Tables about the patients and their data: who was analysed, and what was dropped or corrected."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from omicsworth.cohort.task_data import Predictor
from omicsworth.core.arrays import FloatVector, Mask
from omicsworth.results.task_results import Row, TaskResults
from omicsworth.study.keys import joined

MOST_COUNTED_LEVELS = 6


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
    for reason, patients in task.data.left_out.items():
        for patient in patients:
            yield {"patient": patient, "reason": reason}


def replicates(task: TaskResults) -> Iterator[Row]:
    for number, patients in enumerate(task.data.replicates, 1):
        for patient in patients:
            yield {"set": number, "patient": patient}


def reading_notes(task: TaskResults) -> Iterator[Row]:
    """Every sample and feature that the readers set aside or renamed, and each feature that the final fold dropped."""
    dropped = task.final.dropped_features if task.final else {}
    for name, of_readers in task.data.reading_notes.items():
        of_final_fold = {f"feature {fate.replace('_', ' ')}": items for fate, items in dropped.get(name, {}).items()}
        for cause, items in (of_readers | of_final_fold).items():
            for item in items:
                yield {"modality": name, "note": cause, "item": item}


def overlap(task: TaskResults) -> Iterator[Row]:
    for name, (measured, lost) in task.data.overlap.items():
        yield {
            "modality": name,
            "kind": task.outline.kinds[name],
            "features": task.data.n_features[name],
            "labelled_patients": measured,
            "lost_to_it_alone": lost,
        }


def _quartiles(values: FloatVector) -> str:
    known = values[~np.isnan(values)]
    return "{:.4g} ({:.4g} to {:.4g})".format(*np.quantile(known, [0.5, 0.25, 0.75])) if len(known) else ""


def _levels(predictor: Predictor, values: FloatVector) -> dict[str, Mask]:
    """Who has each value, or nothing for a measurement."""
    if predictor.spellings:
        return {level: values == code for code, level in enumerate(predictor.spellings)}
    levels = np.unique(values[~np.isnan(values)])
    return {f"{level:g}": values == level for level in levels} if len(levels) <= MOST_COUNTED_LEVELS else {}


def characteristics(task: TaskResults) -> Iterator[Row]:
    strata = task.data.outcome.stratum_masks()
    for predictor, values in zip(task.data.predictors, task.data.clinical.T, strict=True):
        levels = _levels(predictor, values)
        if not levels and not np.isnan(values).all():
            quartiles = {name: _quartiles(values[members]) for name, members in strata.items()}
            yield {"predictor": predictor.name, "level": "median (quartiles)", **quartiles}
        for level, has_it in (levels | {"missing": np.isnan(values)}).items():
            if has_it.any():
                counts = {
                    name: f"{has_it[members].sum()} ({has_it[members].mean():.0%})" for name, members in strata.items()
                }
                yield {"predictor": predictor.name, "level": level, **counts}


def preprocessing(task: TaskResults) -> Iterator[Row]:
    """Counts are means over the training folds."""
    for name, folds in task.summary.preprocessing.items():
        yield {
            "modality": name,
            "scale": Counter(fold.scale for fold in folds).most_common(1)[0][0],
            "log": any(fold.log for fold in folds),
            **{fate: np.mean([fold.fates[fate] for fold in folds]) for fate in folds[0].fates},
            "batches": np.mean([fold.batches for fold in folds]),
            "pooled_batches": np.mean([fold.pooled_batches for fold in folds]),
            "uncorrected_test_patients": np.mean([fold.uncorrected_test_patients for fold in folds]),
            "mean_only_folds": sum(fold.mean_only for fold in folds),
            "fitted_log": any(fold.straightened for fold in folds),
            "features_for_depth": np.mean([fold.scaling_features for fold in folds]),
            "thinned": any(fold.thinned for fold in folds),
            "gaps_marked": np.mean([fold.marked_features for fold in folds]),
        }


def batches(task: TaskResults) -> Iterator[Row]:
    """Principal components of all patients. They describe the data, and no model uses them."""
    if task.final is None:
        return
    for name, views in task.final.batch_views.items():
        stages = ("before ComBat", "after ComBat") if len(views) == 2 else ("not corrected",)
        for stage, view in zip(stages, views, strict=True):
            identity = {"modality": name, "stage": stage, "batch_share": view.share}
            for batch, (first, second) in sorted(zip(task.data.batches, view.components.tolist(), strict=True)):
                yield {**identity, "batch": batch, "pc1": first, "pc2": second}
