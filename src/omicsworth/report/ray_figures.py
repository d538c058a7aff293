"""Ray's Figures 1 to 3, for the user's own tasks."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from omicsworth.report.style import BLACK, COLOURS, GREY, PALE, label_rows, legend_below, new_figure, shortened
from omicsworth.report.task_figures import Drawn
from omicsworth.results.ray import FAMILY_NAMES, NESTED, ON_TEST
from omicsworth.results.task_results import Frames


def _with_reference_as_baseline(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        return table
    return table[~table["baseline"].isin(FAMILY_NAMES.values())]


def _stacked_counts(axes: Axes, reference: str, tasks: pd.Series, wins: pd.Series, losses: pd.Series) -> None:
    """A bar for each way of choosing, split into the reference modality's wins, ties and losses."""
    parts = (
        (f" {reference} better", wins, COLOURS[5]),
        (" no difference", tasks - wins - losses, PALE),
        (f" {reference} worse", losses, COLOURS[1]),
    )
    too_narrow_for_text = 0.03 * tasks.max()
    start = np.zeros(len(tasks))
    for label, counts, colour in parts:
        bars = axes.barh(range(len(counts)), counts, 0.7, left=start, color=colour, label=label)
        texts = [str(count) if count > too_narrow_for_text else "" for count in counts]
        axes.bar_label(bars, texts, label_type="center")
        start = start + counts.to_numpy()
    label_rows(axes, tasks.index)


def _against_reference(comparisons: pd.DataFrame) -> Drawn:
    table = _with_reference_as_baseline(comparisons)
    if table.empty:
        return None
    reference = shortened(table["baseline"].iloc[0], 16)
    totals = table.groupby("way", sort=False).sum(numeric_only=True)
    tasks = totals["tasks"]
    figure, panels = new_figure(3.0, 2, sharex=True)
    _stacked_counts(panels[0], reference, tasks, tasks - totals["as_good"], tasks - totals["baseline_as_good"])
    panels[0].set_title("(a) by DeLong's test, which is liberal")
    _stacked_counts(panels[1], reference, tasks, totals["nominally_worse"], totals["nominally_better"])
    panels[1].set_title("(b) by the nominal difference")
    panels[1].set_xlabel("Comparisons")
    panels[1].locator_params(axis="x", integer=True)
    legend_below(figure, panels[0], 3)
    return figure, table


def ray_figure1(tables: Frames) -> Drawn:
    """Figure 1. The reference modality against each other modality, over all tasks."""
    return _against_reference(tables["ray_modalities"])


def ray_figure2(tables: Frames) -> Drawn:
    """Figure 2. Mean AUC of the reference modality and of each family, over the tasks that have both."""
    table = _with_reference_as_baseline(tables["ray_families"])
    if table.empty:
        return None
    figure, (axes,) = new_figure(2.4)
    for way, colour, fill in ((NESTED, BLACK, "full"), (ON_TEST, GREY, "none")):
        families = table[table["way"] == way]
        aucs = [families["baseline_mean_auc"].iloc[0], *families["mean_auc"]]
        axes.plot(aucs, range(len(aucs)), "o", color=colour, fillstyle=fill, label=way)
    label_rows(axes, [shortened(families["baseline"].iloc[0]), *families["approach"]])
    axes.set_xlabel("Mean AUC")
    axes.locator_params(axis="x", nbins=5)
    legend_below(figure, axes)
    return figure, table


def ray_figure3(tables: Frames) -> Drawn:
    """Figure 3. The reference modality against each integration family, over all tasks."""
    return _against_reference(tables["ray_families"])


RAY_FIGURES = (ray_figure1, ray_figure2, ray_figure3)
