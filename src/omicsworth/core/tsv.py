"""Write tables that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from omicsworth.core.atomic import written_whole

LEAK_COLUMN = "warning"
LEAK_WARNING = "optimistic: preprocessing saw the test patients"


def as_text(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name such as =1+1 as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@", "'")):
        return f"'{value}"
    return value


def write_tsv(path: Path, table: pd.DataFrame, leaks: bool = False, exact: bool = False) -> None:
    """Numbers get six digits or, if `exact`, all that they have."""
    safe = table.assign(**{LEAK_COLUMN: LEAK_WARNING}) if leaks else table.copy()
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(as_text)
    compression = {"method": "gzip", "mtime": 0, "compresslevel": 3, "filename": ""} if path.suffix == ".gz" else None
    with written_whole(path) as temporary, temporary.open("wb") as file:
        safe.rename(columns=as_text).to_csv(
            file, sep="\t", index=False, float_format=None if exact else "%.6g", na_rep="NA", compression=compression
        )
