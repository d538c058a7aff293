"""The error rates and the power, each with its binomial interval."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from omicsworth.report.style import BLACK, COLOURS, label_rows, legend_below, new_figure
from omicsworth.simulation.rates import FALSE_CLAIM, FALSE_DISMISSAL, MISSED, POWER
from omicsworth.statistics.verdicts import LEVEL


def rates_figure(table: pd.DataFrame) -> Figure:
    table = table.assign(row=(table["scenario"] + ": " + table["question"]).str.replace("_", " "))
    measures = [
        measure for measure in (FALSE_CLAIM, MISSED, FALSE_DISMISSAL, POWER) if (table["measure"] == measure).any()
    ]
    labels = sorted(set(table["row"]))
    figure, panels = new_figure(1.3 + 0.24 * len(labels), 1, len(measures), width=9.5, sharey=True)
    for axes, measure in zip(panels, measures, strict=True):
        for position, (repeats, rates) in enumerate(table[table["measure"] == measure].groupby("repeats")):
            rows = rates["row"].map(labels.index) + 0.3 * position - 0.15
            axes.hlines(rows, rates["low"], rates["high"], color=COLOURS[position], linewidth=1)
            axes.plot(
                rates["rate"],
                rows,
                "os"[position],
                color=COLOURS[position],
                markersize=3.5,
                clip_on=False,
                label=f"{repeats} × 5 folds",
            )
        if measure != POWER:
            axes.axvline(LEVEL, color=BLACK, linestyle=":", linewidth=1)
        axes.set(title=measure.replace("_", " "), xlim=(0, None))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.locator_params(axis="x", nbins=3, steps=[1, 5, 10])
        label_rows(axes, labels)
    legend_below(figure, panels[0])
    return figure
