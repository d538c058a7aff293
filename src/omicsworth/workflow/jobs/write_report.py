"""Write the figures and the page."""

from pathlib import Path

from omicsworth.core.atomic import write_text
from omicsworth.report.page import render
from omicsworth.report.ray_figures import RAY_FIGURES
from omicsworth.report.task_figures import TASK_FIGURES
from omicsworth.results.task_results import Tables
from omicsworth.study.settings import ReportSettings
from omicsworth.workflow.jobs.running import Job


def report(job: Job[ReportSettings], tables: str, output: str) -> None:
    frames = job.read(tables, Tables).frames()
    root = Path(output).parent
    ours = {make.__name__ for make in (*TASK_FIGURES, *RAY_FIGURES)}
    # A figure that this study no longer draws must not pass for one of its results.
    for earlier in (root / "figures").rglob("*.*"):
        if earlier.stem in ours and earlier.suffix in (".svg", ".pdf", ".tsv"):
            earlier.unlink()
    write_text(Path(output), render(job.settings, frames, root))
