"""The answers in plain sentences, each with its effect and interval."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from omicsworth.report.task_view import TaskView
from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import joined
from omicsworth.study.naming import modalities_in_words


class Sentence(NamedTuple):
    text: str
    verdict: str = ""


def signed(value: float) -> str:
    return f"{round(value, 3) + 0:+.3f}".replace("-", "−")


def p_in_words(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"= {value:.3f}"


def _auc(row: Any) -> str:
    return f"AUC {row.auc:.3f} (95% interval {row.auc_low:.3f} to {row.auc_high:.3f})"


def _difference(row: Any) -> str:
    return (
        f"{signed(row.delta_auc)} AUC (95% interval {signed(row.low)} to {signed(row.high)}; adjusted p "
        f"{p_in_words(row.p_adjusted)})"
    )


def _assays(task: TaskView) -> Iterator[Sentence]:
    singles = task.of_model("performance", "best").query("not modalities.str.contains('+', regex=False)")
    assays = singles[singles["modalities"] != CLINICAL].sort_values("auc", ascending=False)
    for row in assays.head(1).itertuples():
        lead = f"{row.modalities} has the highest" if len(assays) > 1 else f"{row.modalities} is the only assay, with"
        yield Sentence(f"{lead} {_auc(row)}." + " That could be chance." * (row.auc_low <= 0.5))
    for row in singles[singles["modalities"] == CLINICAL].itertuples():
        yield Sentence(f"The clinical data alone reach {_auc(row)}." + " No assay was given." * assays.empty)
    for row in task.verdicts("assay").itertuples():
        how = "against" if row.verdict == "inconclusive" else f"predicts {row.verdict} than"
        yield Sentence(f"{row.modalities} {how} {row.baseline}: {_difference(row)}.", row.verdict)


def _added_value(task: TaskView) -> Iterator[Sentence]:
    words = {
        "helps": "adds to the clinical data",
        "no_useful_gain": "adds nothing useful",
        "inconclusive": "may or may not add something",
    }
    for row in task.verdicts("added_value").itertuples():
        yield Sentence(f"{row.modalities.partition('+')[2]} {words[row.verdict]}: {_difference(row)}.", row.verdict)
    if task.verdicts("added_value").empty:
        yield Sentence(
            f"The task has no {'assay' if CLINICAL in task.outline.kinds else 'clinical predictors'}.", "not_assessed"
        )


def _integration(task: TaskView) -> Iterator[Sentence]:
    words = {"helps": "beat", "no_useful_gain": "gain nothing useful over", "inconclusive": "may or may not beat"}
    for row in task.verdicts("integration").itertuples():
        yield Sentence(
            f"All modalities together {words[row.verdict]} the best single one: {_difference(row)}.", row.verdict
        )
    if task.verdicts("integration").empty:
        yield Sentence("The task has a single modality.", "not_assessed")


def _smallest(task: TaskView) -> Iterator[Sentence]:
    full = next(task.of_model("performance", "best").tail(1).itertuples())
    for model, subject in (
        ("smallest", "The smallest model that came close to the best in each training fold"),
        ("compact", "The compact hybrid forest"),
    ):
        for size, row in zip(
            task.of_model("model_sizes", model).itertuples(),
            task.of_model("performance", model).itertuples(),
            strict=True,
        ):
            yield Sentence(
                f"{subject} reaches {_auc(row)}, against {full.auc:.3f} for the full model. It needs a median of "
                f"{size.median_features:,.0f} features, from {modalities_in_words(size.usually_needs)} in "
                f"{size.share_of_folds:.0%} of the folds."
            )


def _learners(task: TaskView) -> Iterator[Sentence]:
    for row in task["learners"].itertuples():
        how = "against" if row.verdict == "inconclusive" else f"predicts {row.verdict} than"
        subject = f"On {modalities_in_words(row.modalities)}, {row.model}"
        yield Sentence(f"{subject} {how} the built-in models' best: {_difference(row)}.", row.verdict)


def _controls(task: TaskView) -> Iterator[Sentence]:
    aucs = task.controls("performance").query("model == 'best' and modalities == @task.everything")["auc"]
    claims = task.controls("verdicts")["verdict"].isin(["helps", "better", "worse"])
    if len(aucs):
        yield Sentence(
            f"On shuffled labels the full model averages an AUC of {aucs.mean():.3f} over {len(aucs)} "
            f"shuffle{'s' * (len(aucs) > 1)}, "
            f"where 0.5 is expected. {claims.sum()} of their {len(claims)} verdicts claim a difference."
        )
    else:
        yield Sentence("No run on shuffled labels was asked for.", "not_assessed")
    table = task["external_validation"]
    if table.empty:
        yield Sentence("No external cohort was given.", "not_assessed")
        return
    final = task.outline.final_key
    for row in table[(table["model"] == final.name) & (table["modalities"] == joined(final.modalities))].itertuples():
        yield Sentence(f"On the {row.n:,} patients of {row.validated_on}, the saved model reaches {_auc(row)}.")


def answers(task: TaskView) -> dict[str, list[Sentence]]:
    questions = {
        "Which assay predicts best?": _assays, "What does each assay add to the clinical data?": _added_value,
        "Does combining help?": _integration,
        "Do your own learners do better?": _learners,
        "How small can the model be?": _smallest, "Does it hold up?": _controls,
    }  # fmt: skip
    return {question: sentences for question, answer in questions.items() if (sentences := list(answer(task)))}
