"""The figures of one task. Each function returns its figure with the rows that it drew, or None if it has none."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from omicsworth.report.style import (
    BLACK,
    COLOURS,
    GREY,
    PALE,
    label_rows,
    legend_below,
    new_figure,
    set_label,
    shortened,
)
from omicsworth.report.task_view import TaskView
from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import unjoined
from omicsworth.study.naming import ASSAY_SCORE

Drawn = tuple[Figure, pd.DataFrame] | None
MOST_FEATURES = 16
MOST_BATCHES = 6


def _marker(modalities: str) -> str:
    return "s" if "+" in modalities else "o"


def _legend_entry(text: str) -> str:
    """A leading space keeps Matplotlib from hiding a name that starts with an underscore."""
    return f" {text}"


def _style_of(task: TaskView, modalities: str) -> dict[str, Any]:
    return {"color": task.palette(modalities), "label": _legend_entry(set_label(modalities, task.everything))}


def _intervals(axes: Axes, task: TaskView, table: pd.DataFrame, columns: list[str]) -> None:
    """A point and a line for each row. `columns` hold the value, and its interval's lower and upper ends."""
    estimates = table[columns].to_numpy()
    for row, modalities in enumerate(table["modalities"]):
        value, low, high = estimates[row]
        axes.plot([low, high], [row, row], color=task.palette(modalities))
        axes.plot(value, row, _marker(modalities), color=task.palette(modalities))


def log_axis(axes: Axes, label: str) -> None:
    axes.set(xscale="log", xlabel=label)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def auc(task: TaskView) -> Drawn:
    """Cross-validated AUC with its 95% interval, for the model that each training fold chose."""
    table = task.of_model("performance", "best")
    figure, (axes,) = new_figure(1.3 + 0.26 * len(table))
    axes.axvline(0.5, color=PALE, linewidth=1, label="chance")
    for value in table.loc[table["modalities"] == CLINICAL, "auc"]:
        axes.axvline(value, color=GREY, linestyle="--", linewidth=1, label="clinical")
    _intervals(axes, task, table, ["auc", "auc_low", "auc_high"])
    controls = task.controls("performance").query("model == 'best'")
    if len(controls):
        rows = controls["modalities"].map(list(table["modalities"]).index)
        axes.plot(controls["auc"], rows + 0.25, "x", color=GREY, markersize=4, label="shuffled labels")
        table = pd.concat([table.assign(task=task.outline.name), controls])
    label_rows(axes, [set_label(modalities, task.everything) for modalities in dict.fromkeys(table["modalities"])])
    axes.set_xlabel("AUC")
    legend_below(figure, axes, 3)
    return figure, table


def _gain_label(question: str, modalities: str) -> str:
    if question == "integration":
        return "all against best single"
    assay = unjoined(modalities)[-1]
    return f"adding {shortened(assay, 20)}"


def gains(task: TaskView) -> Drawn:
    """Gain in AUC with its 95% interval: of each assay over the clinical data, and of all over the best single one."""
    table = task["verdicts"].query("question != 'assay'")
    if table.empty:
        return None
    figure, (axes,) = new_figure(1.4 + 0.3 * len(table))
    axes.axvline(0, color=BLACK, linewidth=1, label="no gain")
    margin = task.protocol.verdict.margin
    axes.axvline(margin, color=GREY, linestyle=":", label=f"useful gain ({margin:g})")
    _intervals(axes, task, table, ["delta_auc", "low", "high"])
    label_rows(axes, map(_gain_label, table["question"], table["modalities"]))
    axes.set_xlabel("Gain in AUC")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    legend_below(figure, axes)
    return figure, table


def _curves(task: TaskView, name: str, x: str, y: str, marker: str = "") -> tuple[Figure, Axes, pd.DataFrame]:
    """A curve from the table `name` for each single modality, and for all together."""
    sets = task[name]["modalities"]
    table = task[name][~sets.str.contains("+", regex=False) | (sets == task.everything)]
    figure, (axes,) = new_figure(3.4 + 0.09 * table["modalities"].nunique())
    for modalities, curve in table.groupby("modalities", sort=False):
        dash = "--" if "+" in modalities else "-"
        axes.plot(curve[x], curve[y], marker=marker, markersize=3, linestyle=dash, **_style_of(task, modalities))
    return figure, axes, table


def roc(task: TaskView) -> Drawn:
    """ROC curves of the out-of-fold probabilities, pooled over folds and averaged over repeats."""
    figure, axes, table = _curves(task, "roc", "false_positive_rate", "sensitivity")
    axes.plot([0, 1], [0, 1], color=PALE, linewidth=1, zorder=0)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(-0.01, 1), ylim=(0, 1.01))
    legend_below(figure, axes)
    return figure, table


def calibration(task: TaskView) -> Drawn:
    """Observed against predicted risk, in groups of equal size. A calibrated model follows the diagonal."""
    figure, axes, table = _curves(task, "calibration_curve", "predicted", "observed", "o")
    top = min(1.02, 1.1 * table[["predicted", "observed"]].to_numpy().max())
    axes.plot([0, 1], [0, 1], color=PALE, linewidth=1, zorder=0)
    axes.set(xlabel="Predicted risk", ylabel="Observed share", xlim=(0, top), ylim=(-0.01, top))
    legend_below(figure, axes)
    return figure, table


def decision_curve(task: TaskView) -> Drawn:
    """Net benefit of acting on patients above each risk. A useful model lies above both "all" and "none"."""
    figure, axes, table = _curves(task, "decision_curve", "threshold", "net_benefit")
    everyone = table.drop_duplicates("threshold")
    top = max(table["net_benefit"].max(), 0.01)
    axes.plot(everyone["threshold"], everyone["treat_all"], ":", color=GREY, label=" act on all")
    axes.axhline(0, color=PALE, linewidth=1, zorder=0, label=" act on none")
    axes.set(xlabel="Risk threshold", ylabel="Net benefit", xlim=(0, 1), ylim=(-0.15 * top, 1.1 * top))
    legend_below(figure, axes)
    return figure, table


def model_size(task: TaskView) -> Drawn:
    """Every model's AUC against the median number of features that it needs. The star is the smallest near-best one."""
    table = task["model_sizes"]
    figure, (axes,) = new_figure(3.4 + 0.09 * table["modalities"].nunique())
    candidates = table[~table["model"].isin(["smallest", "best_single"])]
    for modalities, models in candidates.groupby("modalities", sort=False):
        style = _style_of(task, modalities)
        if modalities.count("+") > 1 and modalities != task.everything:
            style = {"color": PALE}
        sizes = models["median_features"].clip(lower=1)
        axes.plot(sizes, models["auc"], _marker(modalities), markersize=4, alpha=0.8, **style)
    smallest = task.of_model("model_sizes", "smallest")
    sizes = smallest["median_features"].clip(lower=1)
    axes.plot(sizes, smallest["auc"], "*", markersize=14, color=BLACK, fillstyle="none", markeredgewidth=0.8)
    log_axis(axes, "Features")
    axes.set(ylabel="AUC", xlim=(0.8, max(12, 1.5 * table["median_features"].max())))
    legend_below(figure, axes)
    return figure, table


def stable_features(task: TaskView) -> Drawn:
    """The features that were selected in most training folds. Frequent selection is no proof of an effect."""
    if task["feature_frequency"].empty:
        return None
    ranked = task["feature_frequency"].sort_values("share_of_folds", ascending=False, kind="stable")
    ranked = ranked.drop_duplicates(["modality", "feature"])
    per_modality = max(MOST_FEATURES // ranked["modality"].nunique(), 3)
    table = ranked.groupby("modality").head(per_modality).sort_values("modality", kind="stable").reset_index(drop=True)
    figure, (axes,) = new_figure(1.3 + 0.19 * len(table))
    for modality, features in table.groupby("modality"):
        label = _legend_entry(shortened(modality, 16))
        axes.barh(features.index, features["share_of_folds"], 0.7, color=task.palette(modality), label=label)
    label_rows(axes, map(shortened, table["feature"]))
    axes.set(xlabel="Share of training folds", xlim=(0, 1))
    legend_below(figure, axes, 3)
    return figure, table


def _batch_panel(axes: Axes, patients: pd.DataFrame, largest: list[str], title: str) -> None:
    def draw(points: pd.DataFrame, colour: str, label: str) -> None:
        if len(points):
            axes.plot(points["pc1"], points["pc2"], ".", markersize=3, color=colour, label=_legend_entry(label))

    draw(patients[~patients["batch"].isin(largest)], PALE, "others")
    for batch, colour in zip(largest, reversed(COLOURS), strict=False):
        draw(patients[patients["batch"] == batch], colour, shortened(batch or "unknown", 14))
    axes.set(xticks=[], yticks=[], title=f"{title}\n{patients['batch_share'].iloc[0]:.0%} between batches")


def batches(task: TaskView) -> Drawn:
    """The first two principal components, with the largest batches in colour, and the variance between batches."""
    table = task["batches"]
    if table.empty:
        return None
    names = list(dict.fromkeys(table["modality"]))
    n_stages = int(table.groupby("modality")["stage"].nunique().max())
    largest = list(table["batch"].value_counts().index[:MOST_BATCHES])
    figure, panels = new_figure(0.6 + 1.6 * len(names), len(names), n_stages)
    for row, name in enumerate(names):
        stages = list(table[table["modality"] == name].groupby("stage", sort=False))
        row_panels = panels[row * n_stages : (row + 1) * n_stages]
        for axes in row_panels[len(stages) :]:
            axes.set_visible(False)
        for axes, (stage, patients) in zip(row_panels, stages, strict=False):
            _batch_panel(axes, patients, largest, f"{shortened(name, 14)}, {stage}")
    legend_below(figure, panels[0], 4)
    return figure, table


def top_m(task: TaskView) -> Drawn:
    """AUC against m, the number of features kept. Reading the best m off this figure would be optimistic."""
    table = task["top_m"]
    if table.empty:
        return None
    figure, (axes,) = new_figure(3.6)
    dashes = dict(zip(table["model"].unique(), cycle(["-", "--", ":", "-."])))
    for (modalities, model), curve in table.groupby(["modalities", "model"], sort=False):
        axes.plot(curve["m"], curve["auc"], dashes[model], color=task.palette(modalities))
    for modalities in dict.fromkeys(table["modalities"]):
        axes.plot([], [], "s", color=task.palette(modalities), label=_legend_entry(shortened(modalities)))
    for model, dash in dashes.items():
        axes.plot([], [], dash, color=BLACK, label=_legend_entry(shortened(task.labels[model], 34)))
    log_axis(axes, "m")
    axes.set(xticks=sorted(set(table["m"])), ylabel="AUC")
    legend_below(figure, axes)
    return figure, table


def _variable_colour(task: TaskView, variable: str) -> str:
    if variable.endswith(ASSAY_SCORE):
        return task.palette(variable.removesuffix(ASSAY_SCORE))
    return GREY


def sensitivity(task: TaskView) -> Drawn:
    """Change in the hybrid's AUC without each variable (top) and as variables are eliminated (bottom), ± one SD."""
    if task["sensitivity"].empty:
        return None
    dropped = task["sensitivity"].sort_values("delta_auc")
    path = task["elimination"]
    upper = 0.5 + 0.18 * len(dropped)
    figure, (top, bottom) = new_figure(upper + 2.6, 2, height_ratios=[upper, 1.7])
    colours = [_variable_colour(task, name) for name in dropped["variable"]]
    errors = dropped["sd"].fillna(0)
    top.barh(range(len(dropped)), dropped["delta_auc"], 0.7, xerr=errors, color=colours, error_kw={"linewidth": 0.7})
    top.axvline(0, color=BLACK, linewidth=1)
    label_rows(top, map(shortened, dropped["variable"]))
    top.set_xlabel("Change in AUC without it")
    top.xaxis.set_major_locator(MaxNLocator(4))
    bottom.axhline(0, color=GREY, linestyle="--", linewidth=1)
    bottom.fill_between(
        path["variables"], path["delta_auc"] - path["sd"], path["delta_auc"] + path["sd"], color=PALE, linewidth=0
    )
    bottom.plot(path["variables"], path["delta_auc"], "o-", color=BLACK, markersize=3)
    bottom.set(xlabel="Variables kept", ylabel="Change in AUC")
    bottom.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure, pd.concat([dropped.assign(panel="drop one"), path.assign(panel="elimination")])


TASK_FIGURES = (auc, gains, roc, calibration, decision_curve, model_size, stable_features, batches, top_m, sensitivity)
