"""Open the assays that ingest has stored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omicsworth.readers.assay import Assay
from omicsworth.workflow.jobs.running import Job


def read_assays(job: Job[Any], paths: Sequence[str]) -> dict[str, Assay]:
    return {Path(path).stem: job.read(path, Assay) for path in paths}
