"""Ray's Figures 1 to 3, for the user's own tasks."""

import numpy as np
import pandas as pd

from omicsworth.report.style import BLACK, COLOURS, GREY, PALE, label_rows, legend_below, new_figure, shortened
from omicsworth.report.task_figures import Drawn
from omicsworth.results.ray import FAMILY_NAMES, NESTED, ON_TEST
from omicsworth.results.task_results import Frames


def _against_reference(table: pd.DataFrame) -> Drawn:
    if table.empty or (table := table[~table["baseline"].isin(FAMILY_NAMES.values())]).empty:
        return None
    reference, totals = (
        shortened(table["baseline"].iloc[0], 16),
        table.groupby("way", sort=False).sum(numeric_only=True),
    )
    figure, panels = new_figure(3.0, 2, sharex=True)
    counts = {
        "(a) by DeLong's test, which is liberal": (
            totals["tasks"] - totals["as_good"],
            totals["tasks"] - totals["baseline_as_good"],
        ),
        "(b) by the nominal difference": (totals["nominally_worse"], totals["nominally_better"]),
    }
    for axes, (title, (wins, losses)) in zip(panels, counts.items(), strict=True):
        parts, start = (
            {
                f" {reference} better": wins,
                " no difference": totals["tasks"] - wins - losses,
                f" {reference} worse": losses,
            },
            np.zeros(len(totals)),
        )
        for (label, own), colour in zip(parts.items(), (COLOURS[5], PALE, COLOURS[1]), strict=True):
            bars = axes.barh(range(len(own)), own, 0.7, left=start, color=colour, label=label)
            axes.bar_label(
                bars, [str(count) if count > 0.03 * totals["tasks"].max() else "" for count in own], label_type="center"
            )
            start = start + own.to_numpy()
        label_rows(axes, totals.index)
        axes.set_title(title)
    panels[1].set_xlabel("Comparisons")
    panels[1].locator_params(axis="x", integer=True)
    legend_below(figure, panels[0], 3)
    return figure, table


def ray_figure1(tables: Frames) -> Drawn:
    """Figure 1. The reference modality against each other modality, over all tasks."""
    return _against_reference(tables["ray_modalities"])


def ray_figure2(tables: Frames) -> Drawn:
    """Figure 2. Mean AUC of the reference modality and of each family, over the tasks that have both."""
    table = tables["ray_families"]
    if table.empty or (table := table[~table["baseline"].isin(FAMILY_NAMES.values())]).empty:
        return None
    figure, (axes,) = new_figure(2.4)
    for way, colour, fill in ((NESTED, BLACK, "full"), (ON_TEST, GREY, "none")):
        own = table[table["way"] == way]
        axes.plot(
            [own["baseline_mean_auc"].iloc[0], *own["mean_auc"]],
            range(len(own) + 1),
            "o",
            color=colour,
            fillstyle=fill,
            label=way,
        )
    label_rows(axes, [shortened(own["baseline"].iloc[0]), *own["approach"]])
    axes.set_xlabel("Mean AUC")
    axes.locator_params(axis="x", nbins=5)
    legend_below(figure, axes)
    return figure, table


def ray_figure3(tables: Frames) -> Drawn:
    """Figure 3. The reference modality against each integration family, over all tasks."""
    return _against_reference(tables["ray_families"])


RAY_FIGURES = (ray_figure1, ray_figure2, ray_figure3)
