"""What every job does around its work: frozen settings, threads, a log, plain errors and the lineage of its files."""

import os
import resource
import socket
import sys
import time
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from threadpoolctl import threadpool_limits

from omicsworth.core import storage
from omicsworth.core.records import Record
from omicsworth.core.threads import use_threads
from omicsworth.errors import InputError
from omicsworth.study.settings import LearningSettings, Settings
from omicsworth.workflow.frozen import Frozen
from omicsworth.workflow.jobs.freeze_settings import read_settings

Told = TypeVar("Told", bound=Settings)
Kind = TypeVar("Kind", bound=Record)


class Job(Generic[Told]):
    """Every file read adds to the lineage that every file written carries, so old and new results cannot mix."""

    def __init__(self, settings: Told) -> None:
        self.settings = settings
        frozen = Frozen(settings)
        self.lineage: storage.Lineage = {frozen.step: frozen.digest}
        self._first_seen: dict[str, str] = {}

    def read(self, path: str, kind: type[Kind]) -> Kind:
        try:
            record, lineage = storage.load(Path(path), kind)
        except storage.DamagedFileError as problem:
            raise InputError(f"{problem} Delete it and run again; `omicsworth status` lists all such files.") from None
        for step, digest in lineage.items():
            if self.lineage.setdefault(step, digest) != digest:
                raise InputError(
                    f"{path} and {self._first_seen.get(step, 'this job')} come from different versions of {step}, and "
                    "are not mixed. `omicsworth status` says which is outdated."
                )
            self._first_seen.setdefault(step, path)
        return record

    def write(self, path: str, record: Record) -> None:
        """Each writing differs, as a settings file's does, so that Snakemake redoes what it made from the last."""
        storage.save(Path(path), record, self.lineage, writing=uuid.uuid4().hex)


@contextmanager
def logged(snakemake: Any) -> Iterator[None]:
    """`omicsworth status` reads the first word of each line written here."""
    started = time.monotonic()
    with Path(snakemake.log[0]).open("w", buffering=1, encoding="utf-8") as log:
        print(
            f"started on {socket.gethostname()} as process {os.getpid()}, SLURM job "
            f"{os.environ.get('SLURM_JOB_ID', 'none')}",
            file=log,
        )
        try:
            yield
        except InputError as problem:
            print(f"failed: {problem}", file=log)
            print(f"\n{problem}\n", file=sys.stderr)
            raise SystemExit(2) from None
        except Exception as bug:
            print(f"failed: {type(bug).__name__}: {bug}\n{traceback.format_exc()}", file=log)
            raise
        usage = resource.getrusage(resource.RUSAGE_SELF)
        print(
            f"finished in {time.monotonic() - started:.1f} s, with {time.process_time():.1f} CPU s and "
            f"{usage.ru_maxrss // 1024} MB",
            file=log,
        )


@contextmanager
def running(snakemake: Any, kind: type[Told]) -> Iterator[Job[Told]]:
    # BLAS stays on one thread and the job's threads work above it, so no digit depends on their number.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    with logged(snakemake), threadpool_limits(1), use_threads(snakemake.threads):
        path = Path(snakemake.input.settings)
        settings = kind.model_validate_json(read_settings(path))
        if Frozen(settings).file_name != path.name:
            raise InputError(
                "The study changed: omicsworth's code or this job's settings are not those that it was planned "
                "with. Start the workflow again."
            )
        if isinstance(settings, LearningSettings) and settings.user_code:
            settings.user_code.make_importable()
        yield Job(settings)
