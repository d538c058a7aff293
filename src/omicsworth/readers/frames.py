"""Read tables that are in memory, with the same result as from a file. They are never modified."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from omicsworth.errors import InputError
from omicsworth.readers.assay import Assay
from omicsworth.readers.assay_file import annotation_names, assay_of_table
from omicsworth.readers.assembling import Request
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.readers.clinical_file import join_tables, require_coded_columns
from omicsworth.readers.feature_names import Needed
from omicsworth.readers.frame_block import table_of_anndata, table_of_frame
from omicsworth.readers.grid import Table
from omicsworth.readers.roster import Roster
from omicsworth.study.sources import ClinicalSource, ModalitySource


def _is_anndata(data: object) -> bool:
    return all(hasattr(data, name) for name in ("obs", "var", "obs_names", "var_names", "layers"))


def frame_table(data: object, label: str) -> Table:
    """A data frame or a series as a table. Of an AnnData object, `obs`."""
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if _is_anndata(data):
        data = getattr(data, "obs")  # noqa: B009 (known only by its attributes)
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            f"{label} is a {type(data).__name__}. Give a pandas DataFrame with the patients' ids as its index."
        )
    return table_of_frame(data, label)


def _has_patients_in_rows(table: Table, roster: Roster, needed: Needed) -> bool:
    """Whether the index names patients. Numbered features can look like numbered patients, but do not outvote it.

    A saved model's features must also be among the columns, since new patients may come either way round.
    """
    [index] = table.head.columns([0])
    if needed and not any(map(needed.includes, filter(None, table.names[1:]))):
        return False
    return any(map(roster.knows, index))


def assay_from_frame(
    data: Any, source: ModalitySource, roster: Roster, id_names: Sequence[str], label: str, needed: Sequence[str] = ()
) -> Assay:
    """An assay from a data frame or an AnnData object, which messages call `label`.

    `id_names` are what the clinical table calls its id columns. `needed` are the features of a saved model.
    """
    if _is_anndata(data):
        table = table_of_anndata(data, label, annotation_names(source, id_names), source.layer)
    else:
        table = frame_table(data, label)
    features = Needed(needed)
    if source.patients_in is None and _has_patients_in_rows(table, roster, features):
        source = source.model_copy(update={"patients_in": "rows"})
    return assay_of_table(table, roster, Request(source, id_names, features))


def clinical_from_frames(frames: Sequence[pd.DataFrame], source: ClinicalSource, label: str) -> ClinicalTable:
    """A clinical table from data frames whose ids are in the id column or else in the index."""
    labels = [label if number == 1 else f"{label} {number}" for number in range(1, len(frames) + 1)]
    return require_coded_columns(join_tables(map(frame_table, frames, labels), source), source)
