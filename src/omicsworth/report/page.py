"""Put the page together. It needs no network and no script, and a figure is an image, in which nothing can run."""

import base64
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from omicsworth.core.tsv import write_tsv
from omicsworth.report.answers import Sentence, answers, general_warnings
from omicsworth.report.methods_text import methods_text
from omicsworth.report.page_tables import Shown, ray_page_tables, shown, task_tables
from omicsworth.report.ray_figures import RAY_FIGURES
from omicsworth.report.style import Palette, mark_leak, save_figure, styled
from omicsworth.report.task_figures import TASK_FIGURES, Drawn
from omicsworth.report.task_view import TaskView
from omicsworth.report.tripod import tripod_items
from omicsworth.results.task_results import Frames
from omicsworth.study.fields import CLINICAL
from omicsworth.study.keys import BEST, unjoined
from omicsworth.study.settings import ReportSettings


class Picture(NamedTuple):
    caption: str
    data: str
    file: str


class Section(NamedTuple):
    view: TaskView
    counts: Any
    answers: dict[str, list[Sentence]]
    warnings: list[str]
    notes: dict[str, list[str]]
    pictures: dict[str, Picture]
    tables: Any

    @property
    def patients(self) -> str:
        return f"{self.counts['n']:,} patients, {self.counts['positive']:,} of them positive"

    @property
    def headline(self) -> Shown | None:
        best = self.view.of_model("performance", BEST)
        return shown("Cross-validated AUC, with its 95% interval", best, "modalities auc")

    def auc_of(self, modalities: str) -> str:
        table = self.view.of_model("performance", BEST)
        return next((f"{auc:.2f}" for auc in table.loc[table["modalities"] == modalities, "auc"]), "–")

    @property
    def _assays_that_add(self) -> str:
        added = self.view.verdicts("added_value")
        if added.empty:
            return "–"
        helping = [unjoined(modalities)[-1] for modalities in added.loc[added["verdict"] == "helps", "modalities"]]
        if helping:
            return ", ".join(helping)
        return "none useful" if (added["verdict"] == "no_useful_gain").all() else "inconclusive"

    @property
    def overview(self) -> list[str]:
        combining = next(iter(self.view.verdicts("integration")["verdict"]), "–")
        return [
            f"{self.counts['n']:,} ({self.counts['positive']:,})",
            self.auc_of(CLINICAL),
            self.auc_of(self.view.everything),
            self._assays_that_add,
            combining.replace("_", " "),
        ]


def _pictures(
    makers: Iterable[Callable[[Any], Drawn]], source: Any, root: Path | None, folder: str, leaks: bool
) -> dict[str, Picture]:
    pictures = {}
    for make in makers:
        drawn = make(source)
        if drawn is None:
            continue
        figure, table = drawn
        if leaks:
            mark_leak(figure)
        file = f"{folder}/{make.__name__}"
        svg = save_figure(figure, root / file if root else None)
        if root:
            write_tsv(root / f"{file}.tsv", table, leaks)
        data = base64.b64encode(svg.encode()).decode()
        pictures[make.__name__] = Picture(caption=make.__doc__ or "", data=data, file=file if root else "")
    return pictures


def _views(settings: ReportSettings, tables: Frames) -> list[TaskView]:
    palette = Palette(name for task in settings.tasks for name in task.kinds)
    return [TaskView(task, tables, settings.protocol, palette) for task in settings.tasks if not task.control_of]


def _section(view: TaskView, pictures: dict[str, Picture]) -> Section:
    notes = {}
    if not view["notes"].empty:
        notes = {level: list(rows["note"]) for level, rows in view["notes"].groupby("level")}
    return Section(
        view=view,
        counts=view["tasks"].iloc[0],
        answers=answers(view),
        warnings=general_warnings(view),
        notes=notes,
        pictures=pictures,
        tables=task_tables(view),
    )


def _with_code(text: str) -> Markup:
    """What a message sets between backticks, as code. All of the text is escaped first."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("omicsworth.report"),
        autoescape=name.endswith(".html"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    return environment.get_template(name)


def render_summary(settings: ReportSettings, tables: Frames, ending: str) -> str:
    """The answers alone, without figures. `ending` is `html`, for a notebook, or `txt`."""
    sections = [_section(view, {}) for view in _views(settings, tables)]
    leaks = settings.protocol.normalization.whole_cohort
    return _template(f"summary.{ending}").render(sections=sections, leaks=leaks).strip()


def render(settings: ReportSettings, tables: Frames, root: Path | None) -> str:
    """Given a `root`, also writes each figure under it, with its table."""
    leaks = settings.protocol.normalization.whole_cohort
    sections = []
    with styled():
        for view in _views(settings, tables):
            folder = f"figures/{view.outline.cohort}/{view.outline.name}"
            sections.append(_section(view, _pictures(TASK_FIGURES, view, root, folder, leaks)))
        ray_pictures = _pictures(RAY_FIGURES, tables, root, "figures", leaks)
    tripod = [[cell or "–" for cell in item] for item in tripod_items(tables)]
    return _template("report.html").render(
        settings=settings,
        sections=sections,
        leaks=leaks,
        has_files=root is not None,
        ray_pictures=ray_pictures,
        ray_tables=ray_page_tables(
            tables, {step.key.name: step.label for task in settings.tasks for step in task.steps}
        ),
        methods=methods_text(settings, tables),
        inputs=shown("Input files", tables["inputs"]),
        tripod=Shown(
            "TRIPOD+AI (Collins et al., BMJ 2024;385:e078378)",
            ["Item", "Topic", "This run gives", "Left to the author"],
            [False] * 4,
            tripod,
        ),
    )
