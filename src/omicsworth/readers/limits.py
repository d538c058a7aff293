"""The largest inputs that are accepted. Anything larger is refused as soon as it shows."""

from pathlib import Path

from omicsworth.errors import InputError

MOST_PATIENTS = 50_000
MOST_FEATURES = 5_000_000
MOST_LINE_CHARACTERS = 200_000_000
MOST_IDLE_LINES = 2_000_000
"""Blank lines and comments. A spreadsheet can end in a million empty rows."""
MOST_IDLE_CHARACTERS = 200_000_000
MOST_CLINICAL_ROWS = 500_000
MOST_CLINICAL_CELLS = 50_000_000
MOST_LONG_ROWS = 100_000_000
"""The rows of a MAF or of a long table."""
MOST_MATRIX_CELLS = 2_000_000_000
"""For a matrix that is built from a long table or a sparse array, whose file can be far smaller."""
MOST_WHOLE_BYTES = 1_000_000_000
"""The unpacked size of a file whose library reads it whole."""
MOST_FILES = 500_000
"""In a folder with a file per sample."""
MOST_UNPACKED_BYTES = 100_000_000_000


def refuse_above(count: int, limit: int, what: str, file: Path | str, way_out: str = "") -> None:
    if count > limit:
        raise InputError(f"{file} has more than {limit:,} {what}, which is the limit. {way_out}".strip())
