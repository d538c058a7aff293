"""Read tables that are in memory, with the same result as from a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from omicsworth.readers.assay import Assay
from omicsworth.readers.assay_file import assay_of_table
from omicsworth.readers.clinical import ClinicalTable, join_tables
from omicsworth.readers.header import Table, find_column, table_of_rows
from omicsworth.readers.roster import Roster
from omicsworth.readers.rows import Row
from omicsworth.study.sources import ClinicalSource, ModalitySource


def _table(data: Any, id_names: Sequence[str], label: str) -> Table:
    frame = data if isinstance(data, pd.DataFrame) else data.to_df()
    has_ids = any(find_column(name, list(map(str, frame.columns))) is not None for name in id_names)
    if frame.index.name is None and not has_ids and id_names:
        frame = frame.rename_axis(id_names[0])
    lines = frame.to_csv(sep="\t").splitlines()
    return table_of_rows((Row(*line) for line in enumerate(lines, 1)), Path(label), lambda row: row.line == 1)


def assay_from_frame(data: Any, source: ModalitySource, roster: Roster, id_names: Sequence[str], label: str) -> Assay:
    """An assay from a data frame or an AnnData object. `label` names it in messages."""
    return assay_of_table(_table(data, id_names, label), source, roster, id_names)


def clinical_from_frames(frames: Sequence[pd.DataFrame], source: ClinicalSource, label: str) -> ClinicalTable:
    """A clinical table from data frames whose ids are in the index or in the id column."""
    return join_tables([_table(frame, [source.id], label) for frame in frames], source)
