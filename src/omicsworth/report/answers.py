"""The answers in plain sentences, each with its effect, its interval and whatever puts it in doubt."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from omicsworth.report.task_view import TaskView
from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import BEST, COMPACT, SMALLEST, Modalities, joined, unjoined
from omicsworth.study.naming import modalities_in_words


class Sentence(NamedTuple):
    text: str
    verdict: str = ""
    rests_on: Modalities = ()
    """The modalities whose warnings concern it."""
    doubts: tuple[str, ...] = ()


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def signed(value: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    return f"{round(value, 3) + 0:+.3f}".replace("-", "−")


def p_in_words(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"= {value:.3f}"


def _auc(row: Any) -> str:
    return f"AUC {row.auc:.3f} (95% interval {row.auc_low:.3f} to {row.auc_high:.3f})"


def _difference(row: Any) -> str:
    interval = f"95% interval {signed(row.low)} to {signed(row.high)}"
    return f"{signed(row.delta_auc)} AUC ({interval}; adjusted p {p_in_words(row.p_adjusted)})"


def _compared(row: Any) -> str:
    return "against" if row.verdict == "inconclusive" else f"predicts {row.verdict} than"


def _assays(task: TaskView) -> Iterator[Sentence]:
    best = task.of_model("performance", BEST)
    singles = best[best["modalities"].isin(task.outline.kinds)]
    assays = singles[singles["modalities"] != CLINICAL].sort_values("auc", ascending=False)
    for row in assays.head(1).itertuples():
        lead = "has the highest" if len(assays) > 1 else "is the only assay, with"
        text = f"{row.modalities} {lead} {_auc(row)}."
        if row.auc_low <= 0.5:
            text += " That could be chance."
        yield Sentence(text, rests_on=(row.modalities,))
    for row in singles[singles["modalities"] == CLINICAL].itertuples():
        text = f"The clinical data alone reach {_auc(row)}."
        if assays.empty:
            text += " No assay was given."
        yield Sentence(text, rests_on=(CLINICAL,))
    for row in task.verdicts("assay").itertuples():
        text = f"{row.modalities} {_compared(row)} {row.baseline}: {_difference(row)}."
        yield Sentence(text, row.verdict, rests_on=(row.modalities, row.baseline))


def _added_value(task: TaskView) -> Iterator[Sentence]:
    words = {
        "helps": "adds to the clinical data",
        "no_useful_gain": "adds nothing useful",
        "inconclusive": "may or may not add something",
    }
    for row in task.verdicts("added_value").itertuples():
        modalities = unjoined(row.modalities)
        yield Sentence(f"{modalities[-1]} {words[row.verdict]}: {_difference(row)}.", row.verdict, modalities)
    if task.verdicts("added_value").empty:
        lacking = "assay" if CLINICAL in task.outline.kinds else "clinical predictors"
        yield Sentence(f"The task has no {lacking}.", "not_assessed")


def _integration(task: TaskView) -> Iterator[Sentence]:
    words = {"helps": "beat", "no_useful_gain": "gain nothing useful over", "inconclusive": "may or may not beat"}
    for row in task.verdicts("integration").itertuples():
        text = f"All modalities together {words[row.verdict]} the best single one: {_difference(row)}."
        yield Sentence(text, row.verdict, rests_on=unjoined(row.modalities))
    if task.verdicts("integration").empty:
        yield Sentence("The task has a single modality.", "not_assessed")


def _learners(task: TaskView) -> Iterator[Sentence]:
    for row in task["learners"].itertuples():
        subject = f"On {modalities_in_words(row.modalities)}, {row.model}"
        yield Sentence(f"{subject} {_compared(row)} the built-in models' best: {_difference(row)}.", row.verdict)


def _smallest(task: TaskView) -> Iterator[Sentence]:
    full_auc = task.of_model("performance", BEST)["auc"].iloc[-1]
    subjects = {
        SMALLEST: "The smallest model that came close to the best in each training fold",
        COMPACT: "The compact hybrid forest",
    }
    for model, subject in subjects.items():
        sizes = task.of_model("model_sizes", model).itertuples()
        for size, row in zip(sizes, task.of_model("performance", model).itertuples(), strict=True):
            yield Sentence(
                f"{subject} reaches {_auc(row)}, against {full_auc:.3f} for the full model. It needs a median of "
                f"{counted(round(size.median_features), 'feature')}, from {modalities_in_words(size.usually_needs)} in "
                f"{size.share_of_folds:.0%} of the folds."
            )


def _shuffled(task: TaskView) -> Sentence:
    performance = task.controls("performance")
    aucs = performance.loc[(performance["model"] == BEST) & (performance["modalities"] == task.everything), "auc"]
    if aucs.empty:
        return Sentence("No run on shuffled labels was asked for.", "not_assessed")
    claims = task.controls("verdicts")["verdict"].isin(["helps", "better", "worse"])
    return Sentence(
        f"On shuffled labels the full model averages an AUC of {aucs.mean():.3f} over {counted(len(aucs), 'shuffle')}, "
        f"where 0.5 is expected. {claims.sum()} of their {len(claims)} verdicts claim a difference."
    )


def _controls(task: TaskView) -> Iterator[Sentence]:
    yield _shuffled(task)
    table = task["external_validation"]
    if table.empty:
        yield Sentence("No external cohort was given.", "not_assessed")
        return
    final = task.outline.final_key
    for row in table[(table["model"] == final.name) & (table["modalities"] == joined(final.modalities))].itertuples():
        yield Sentence(f"On the {row.n:,} patients of {row.validated_on}, the saved model reaches {_auc(row)}.")


QUESTIONS: dict[str, Callable[[TaskView], Iterator[Sentence]]] = {
    "Which assay predicts best?": _assays,
    "What does each assay add to the clinical data?": _added_value,
    "Does combining help?": _integration,
    "Do your own learners do better?": _learners,
    "How small can the model be?": _smallest,
    "Does it hold up?": _controls,
}


def _warnings(task: TaskView) -> list[Any]:
    notes = task["notes"]
    return [] if notes.empty else list(notes[notes["level"] == "warning"].itertuples())


def general_warnings(task: TaskView) -> list[str]:
    """Those that concern every answer."""
    return [f"{row.note} {row.advice}".strip() for row in _warnings(task) if not row.modality]


def answers(task: TaskView) -> dict[str, list[Sentence]]:
    """A warning follows every firm verdict that it concerns, and a question's first such sentence in any case.

    Its advice is given only once.
    """
    warnings = _warnings(task)
    advised: set[int] = set()
    by_question = {}
    for question, answer in QUESTIONS.items():
        shown: set[int] = set()
        sentences = []
        for sentence in answer(task):
            is_firm = sentence.verdict not in ("", "inconclusive")
            due = [row for row in warnings if row.modality in sentence.rests_on and (is_firm or row.Index not in shown)]
            shown.update(row.Index for row in due)
            doubts = [row.note if row.Index in advised else f"{row.note} {row.advice}".strip() for row in due]
            advised.update(row.Index for row in due)
            sentences.append(sentence._replace(doubts=tuple(doubts)))
        if sentences:
            by_question[question] = sentences
    return by_question
