"""How every figure looks, and how it is saved."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from omicsworth.core.atomic import write_text, written_whole
from omicsworth.core.tsv import LEAK_WARNING
from omicsworth.study.fields import CLINICAL
from omicsworth.study.naming import modalities_in_words

# Okabe and Ito's colours, then Tol's, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#332288", "#999933", "#882255", "#44AA99")
GREY = "#777777"
PALE = "#CCCCCC"
BLACK = "#000000"
WIDTH = 5.0
LONGEST_LABEL = 28
SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "omicsworth",
    "pdf.fonttype": 42,
    "lines.linewidth": 1.4,
    "lines.markersize": 5,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
}


class Palette:
    """An assay has one colour in the whole study, also when it is combined with the clinical data."""

    def __init__(self, names: Iterable[str]) -> None:
        assays = sorted(set(names) - {CLINICAL})
        self._colours = {name: COLOURS[position % len(COLOURS)] for position, name in enumerate(assays)}

    def __call__(self, modalities: str) -> str:
        assays = [name for name in modalities.split("+") if name != CLINICAL]
        if not assays:
            return GREY
        if len(assays) > 1:
            return BLACK
        return self._colours.get(assays[0], BLACK)


def shortened(text: str, most: int = LONGEST_LABEL) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[most // 2 + 1 - most :]}"


def set_label(modalities: str, everything: str) -> str:
    """The label of a set of modalities, in a task whose full set is `everything`. Both are names joined by +."""
    if modalities == everything and modalities.count("+") > 1:
        return "all modalities"
    return shortened(modalities_in_words(modalities), 34)


def new_figure(
    height: float, rows: int = 1, columns: int = 1, width: float = WIDTH, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def label_rows(axes: Axes, labels: Iterable[str]) -> None:
    """One label per row, from the top."""
    texts = list(labels)
    axes.set_yticks(range(len(texts)), texts)
    axes.set_ylim(len(texts) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def legend_below(figure: Figure, axes: Axes, columns: int = 2) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def styled() -> Any:
    return mpl.rc_context(SETTINGS)


def mark_leak(figure: Figure) -> None:
    figure.suptitle(LEAK_WARNING.capitalize(), color=COLOURS[4], fontsize=9)


def save_figure(figure: Figure, stem: Path | None) -> str:
    """Returns the SVG. Given a `stem`, also writes it there, with the PDF."""
    svg = io.StringIO()
    with warnings.catch_warnings():
        # A browser draws the SVG's text with its own fonts, so a rare character is lost only in the PDF.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
        if stem is not None:
            write_text(stem.with_suffix(".svg"), svg.getvalue())
            figure.set_layout_engine("none")
            with written_whole(stem.with_suffix(".pdf")) as temporary:
                figure.savefig(temporary, metadata={"CreationDate": None})
    return svg.getvalue()
