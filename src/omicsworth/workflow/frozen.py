"""A job reads its frozen settings file, never the study file, which may have been edited since.

The file is named by a hash of the settings and of the code that they run.
"""

import hashlib
from functools import cached_property

from omicsworth.study.settings import Settings
from omicsworth.workflow.code_hash import code_hash

JOB_MODULES = {"report": "write_report"}
"""A stage's job is the module of its name, unless a package has that name."""


class Frozen:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.stage = settings.stage
        self.scope = settings.scope

    @property
    def step(self) -> str:
        """Its name in a file's lineage."""
        return f"{self.scope}/{self.stage}"

    @cached_property
    def text(self) -> str:
        return self.settings.model_dump_json(indent=1)

    @cached_property
    def digest(self) -> str:
        modules = {f"workflow.jobs.{JOB_MODULES.get(self.stage, self.stage)}"}
        modules |= {call.method.module for call in self.settings.calls}
        return hashlib.sha256((code_hash(frozenset(modules)) + self.text).encode()).hexdigest()[:16]

    @property
    def file_name(self) -> str:
        return f"{self.stage}-{self.digest}.json"
