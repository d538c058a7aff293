"""Put the page together. It needs no network and no script, and a figure is an image, in which nothing can run."""

import base64
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from omicsworth.core.tsv import write_tsv
from omicsworth.report.answers import Sentence, answers
from omicsworth.report.methods_text import methods_text, tripod_items
from omicsworth.report.page_tables import Shown, ray_page_tables, shown, task_tables
from omicsworth.report.ray_figures import RAY_FIGURES
from omicsworth.report.style import Palette, save_figure, styled
from omicsworth.report.task_figures import TASK_FIGURES, Drawn
from omicsworth.report.task_view import TaskView
from omicsworth.results.task_results import Frames
from omicsworth.study.fields import CLINICAL
from omicsworth.study.settings import ReportSettings


class Picture(NamedTuple):
    caption: str
    data: str
    file: str


class Section(NamedTuple):
    view: TaskView
    counts: Any
    answers: dict[str, list[Sentence]]
    notes: dict[str, list[str]]
    pictures: dict[str, Picture]
    tables: Any

    def auc_of(self, modalities: str) -> str:
        table = self.view.of_model("performance", "best")
        return next((f"{auc:.2f}" for auc in table.loc[table["modalities"] == modalities, "auc"]), "–")

    @property
    def overview(self) -> list[str]:
        added = self.view.verdicts("added_value")
        helping = [modalities.partition("+")[2] for modalities in added.loc[added["verdict"] == "helps", "modalities"]]
        none = "–" if added.empty else "none useful" if (added["verdict"] == "no_useful_gain").all() else "inconclusive"
        combining = next(iter(self.view.verdicts("integration")["verdict"]), "–").replace("_", " ")
        counts = f"{self.counts['n']:,} ({self.counts['positive']:,})"
        return [counts, self.auc_of(CLINICAL), self.auc_of(self.view.everything), ", ".join(helping) or none, combining]


def _pictures(
    makers: Iterable[Callable[[Any], Drawn]], source: Any, root: Path, folder: str, leaks: bool
) -> dict[str, Picture]:
    pictures = {}
    for make in makers:
        if drawn := make(source):
            stem = root / folder / make.__name__
            svg = save_figure(drawn[0], stem, leaks)
            write_tsv(stem.with_suffix(".tsv"), drawn[1], leaks)
            pictures[make.__name__] = Picture(
                make.__doc__ or "", base64.b64encode(svg.encode()).decode(), f"{folder}/{make.__name__}"
            )
    return pictures


def _section(view: TaskView, root: Path, leaks: bool) -> Section:
    notes = {} if view["notes"].empty else {level: list(own["note"]) for level, own in view["notes"].groupby("level")}
    pictures = _pictures(TASK_FIGURES, view, root, f"figures/{view.outline.cohort}/{view.outline.name}", leaks)
    return Section(view, view["tasks"].iloc[0], answers(view), notes, pictures, task_tables(view))


def render(settings: ReportSettings, tables: Frames, root: Path) -> str:
    """Also writes each figure under `root`, with its table."""
    leaks, palette = (
        settings.protocol.normalization.whole_cohort,
        Palette(name for task in settings.tasks for name in task.kinds),
    )
    with styled():
        sections = [
            _section(TaskView(task, tables, settings.protocol, palette), root, leaks)
            for task in settings.tasks
            if not task.control_of
        ]
        ray_pictures = _pictures(RAY_FIGURES, tables, root, "figures", leaks)
    environment = Environment(
        loader=PackageLoader("omicsworth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    tripod = [[cell or "–" for cell in item] for item in tripod_items(tables)]
    return environment.get_template("report.html").render(
        settings=settings,
        sections=sections,
        leaks=leaks,
        ray_pictures=ray_pictures,
        ray_tables=ray_page_tables(tables),
        methods=methods_text(settings, tables),
        inputs=shown("Input files", tables["inputs"]),
        tripod=Shown(
            "TRIPOD+AI (Collins et al., BMJ 2024;385:e078378)",
            ["Item", "Topic", "This run gives", "Left to the author"],
            [False] * 4,
            tripod,
        ),
    )
