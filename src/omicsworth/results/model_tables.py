"""The saved models, and how they did on other cohorts."""

from collections.abc import Iterator

from omicsworth.model.handover import Validation
from omicsworth.results.task_results import Row, TaskResults
from omicsworth.statistics.intervals import external_auc_interval


def final_models(task: TaskResults) -> Iterator[Row]:
    if final := task.final:
        needs = ", ".join(f"{name} ({count:,})" for name, count in final.features.items())
        yield {
            **final.key.columns(),
            "needs": needs or "nothing",
            "holds_patient_rows": final.holds_patient_rows,
            **task.summary.performance(final.key),
        }


def external_validation(validation: Validation) -> Iterator[Row]:
    outcome = validation.outcome
    first_stratum, count = next(iter(outcome.counts().items()))
    for key, scores in validation.scores.items():
        estimate = external_auc_interval(outcome, validation.groups, scores)
        calibration = validation.calibrations[key]
        yield {
            "cohort": validation.developed_on,
            "task": validation.task,
            "validated_on": validation.cohort,
            **key.columns(),
            "n": len(outcome),
            first_stratum: count,
            "auc": estimate.value,
            "auc_low": estimate.low,
            "auc_high": estimate.high,
            **outcome.call_metrics(calibration.predicted(scores)),
            **outcome.calibration_summary(calibration.probability(scores)[None]),
        }


def validation_notes(validation: Validation) -> Iterator[Row]:
    for note in validation.notes:
        yield {
            "cohort": validation.developed_on,
            "task": validation.task,
            "level": "validation",
            "note": f"{validation.cohort}: {note}",
            "modality": "",
            "advice": "",
        }
