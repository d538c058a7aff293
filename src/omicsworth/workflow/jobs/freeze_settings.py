"""Write a stage's settings file."""

import uuid
from pathlib import Path

from omicsworth.core.atomic import write_text


def freeze_settings(path: Path, text: str) -> None:
    """Going back to an earlier version must look new to Snakemake, or the stage would not be redone.

    So earlier versions are removed, and a random number makes each writing differ: Snakemake takes a file for unchanged
    if it has seen its checksum, though a run from another folder may have replaced the results since.
    """
    stage = path.name.partition("-")[0]
    for earlier in path.parent.glob(f"{stage}-*.json"):
        earlier.unlink(missing_ok=True)
    write_text(path, f'{{"writing": "{uuid.uuid4().hex}", "settings":\n{text}}}\n')


def read_settings(path: Path) -> str:
    """The text that `freeze_settings` was given."""
    return path.read_text(encoding="utf-8").partition("\n")[2].removesuffix("}\n")
