"""The largest inputs that are accepted. Anything larger is refused as soon as it shows."""

from pathlib import Path

from omicsworth.errors import InputError

MOST_PATIENTS = 50_000
MOST_FEATURES = 5_000_000
MOST_LINE_CHARACTERS = 200_000_000
MOST_UNPACKED_BYTES = 100_000_000_000


def refuse_above(count: int, limit: int, what: str, path: Path) -> None:
    if count > limit:
        raise InputError(f"{path} has more than {limit:,} {what}, which is the limit.")
