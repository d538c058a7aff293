"""Compute and write every result table."""

from collections.abc import Sequence
from pathlib import Path

from omicsworth.core.storage import INPUT_HASH
from omicsworth.evaluation.task_summary import TaskSummary
from omicsworth.model.handover import FinalFacts, Validation
from omicsworth.results.catalogue import all_tables, without_ids, write_tables
from omicsworth.results.task_results import Tables, TaskResults
from omicsworth.study.settings import CompareSettings
from omicsworth.workflow.jobs.running import Job


def compare(
    job: Job[CompareSettings], summaries: Sequence[str], finals: Sequence[str], validations: Sequence[str], output: str
) -> None:
    settings = job.settings
    folder = Path(output).parents[1] / "tables"
    facts = {Path(path).parent: job.read(path, FinalFacts) for path in finals}
    tasks = [
        TaskResults(outline, settings.protocol, job.read(path, TaskSummary), facts.get(Path(path).parent))
        for outline, path in zip(settings.tasks, summaries, strict=True)
    ]
    validated = [job.read(path, Validation) for path in validations]
    hashes = {
        name.removeprefix(INPUT_HASH): digest for name, digest in job.lineage.items() if name.startswith(INPUT_HASH)
    }
    tables = all_tables(tasks, validated, hashes, settings)
    write_tables(tables, folder, settings.protocol.normalization.whole_cohort)
    job.write(output, Tables.of(without_ids(tables)))
