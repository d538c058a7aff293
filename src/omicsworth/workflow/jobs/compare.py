"""Compute and write every result table."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from omicsworth.core.storage import INPUT_HASH
from omicsworth.core.tsv import write_tsv
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.model.handover import FinalFacts, Validation
from omicsworth.results.catalogue import PRIVATE, all_tables
from omicsworth.results.task_results import Tables, TaskResults
from omicsworth.study.settings import CompareSettings
from omicsworth.workflow.jobs.running import Job


def compare(
    job: Job[CompareSettings], summaries: Sequence[str], finals: Sequence[str], validations: Sequence[str], output: str
) -> None:
    settings, folder = job.settings, Path(output).parents[1] / "tables"
    facts = {Path(path).parent: job.read(path, FinalFacts) for path in finals}
    tasks = [
        TaskResults(outline, settings.protocol, job.read(path, TaskSummary), facts.get(Path(path).parent))
        for outline, path in zip(settings.tasks, summaries, strict=True)
    ]
    tables = all_tables(tasks, [job.read(path, Validation) for path in validations], settings)
    hashes = sorted(
        (name.removeprefix(INPUT_HASH), digest) for name, digest in job.lineage.items() if name.startswith(INPUT_HASH)
    )
    tables["inputs"] = pd.DataFrame(hashes, columns=["input", "sha256"])
    for name, table in tables.items():
        if len(table.columns):
            write_tsv(folder / f"{name}.tsv", table, settings.protocol.normalization.whole_cohort)
        else:
            (folder / f"{name}.tsv").unlink(missing_ok=True)
    job.write(output, Tables.of({name: table for name, table in tables.items() if name not in PRIVATE}))
