"""The saved models, and how they did on other cohorts."""

from collections.abc import Iterator

import numpy as np

from omicsworth.model.handover import Validation
from omicsworth.outcomes.binary import accuracy, mcc
from omicsworth.results.answer_tables import named
from omicsworth.results.task_results import Row, TaskResults
from omicsworth.statistics.curves import calibration_fit
from omicsworth.statistics.intervals import external_auc_interval


def final_models(task: TaskResults) -> Iterator[Row]:
    if final := task.final:
        sizes = ({"clinical": len(final.predictors)} if final.predictors else {}) | final.features
        needs = ", ".join(f"{name} ({count:,})" for name, count in sizes.items())
        yield (
            named(final.key)
            | {"needs": needs or "nothing", "holds_patient_rows": final.holds_patient_rows}
            | task.summary.performance(final.key)
        )


def external_validation(validation: Validation) -> Iterator[Row]:
    labels = validation.labels
    for key, scores in validation.scores.items():
        estimate, predicted = external_auc_interval(labels, validation.groups, scores), scores > validation.cutoffs[key]
        yield {
            "cohort": validation.developed_on,
            "task": validation.task,
            "validated_on": validation.cohort,
            **named(key),
            "n": len(labels),
            "positive": int(np.sum(labels)),
            "auc": estimate.value,
            "auc_low": estimate.low,
            "auc_high": estimate.high,
            "mcc": mcc(labels, predicted),
            "accuracy": accuracy(labels, predicted),
            **calibration_fit(labels, validation.probabilities[key][None])._asdict(),
        }


def validation_notes(validation: Validation) -> Iterator[Row]:
    for note in validation.notes:
        yield {
            "cohort": validation.developed_on,
            "task": validation.task,
            "level": "validation",
            "note": f"{validation.cohort}: {note}",
        }
