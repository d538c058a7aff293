"""Write a stage's settings file."""

from pathlib import Path

from omicsworth.core.atomic import write_text


def freeze_settings(path: Path, text: str) -> None:
    """Earlier versions are removed: going back to one must look new to Snakemake, or the stage would not be redone."""
    for earlier in path.parent.glob(f"{path.name.partition('-')[0]}-*.json"):
        earlier.unlink(missing_ok=True)
    write_text(path, text)
