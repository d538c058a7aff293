"""Binary files, each read by its own library into arrays."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import h5py
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers import frame_block, limits
from omicsworth.readers.grid import Table
from omicsworth.readers.rows import unpacked


def _library(name: str, path: Path, what: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            f"{path} is {what}, which needs {name}: `pip install {name}`. Or save it as TSV or Parquet."
        ) from None


@contextmanager
def _explained(path: Path, what: str) -> Iterator[None]:
    """These libraries raise errors of many types at a damaged file, and warn of what does not concern a table."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (InputError, MemoryError):
        raise
    except Exception as cause:
        reason = " ".join(str(cause).split())[:200]
        raise InputError(f"{path} is cut off, damaged or not {what} ({reason}). Save the table as TSV.") from None


def _refuse_large(n_bytes: int, path: Path) -> None:
    limits.refuse_above(n_bytes, limits.MOST_WHOLE_BYTES, "bytes when unpacked", path, "Save it as TSV or Parquet.")


def _arrow_table(schema: pa.Schema, batches: Iterator[pa.RecordBatch], path: Path) -> Table:
    # pandas stores its index after the other columns or, if it is a range, only its start and step.
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    stored = [level for level in levels if isinstance(level, str)]
    ranges = [level for level in levels if isinstance(level, dict) and level["name"] is not None]

    def parts() -> Iterator[pd.DataFrame]:
        n_rows = 0
        try:
            for batch in batches:
                part = batch.to_pandas(ignore_metadata=True)
                if stored:
                    part = part.set_index(stored)
                    part.index.names = [None if name.startswith("__index_level") else name for name in stored]
                for level in ranges:
                    part.index = ((part.index + n_rows) * level["step"] + level["start"]).rename(level["name"])
                n_rows += len(part)
                yield part
        except (pa.ArrowException, OSError) as cause:
            raise InputError(f"{path} is cut off, damaged or not a flat table ({cause}).") from None

    return frame_block.table_of_parts(parts(), str(path), with_index=bool(stored or ranges))


def parquet_table(path: Path) -> Table:
    with _explained(path, "a Parquet file"):
        file = pq.ParquetFile(path)
        schema = file.schema_arrow
    height = max(frame_block.BLOCK_CELLS // max(len(schema), 1), 10)
    return _arrow_table(schema, file.iter_batches(batch_size=height), path)


def feather_table(path: Path) -> Table:
    with _explained(path, "a Feather file"):
        file = pa.ipc.open_file(pa.memory_map(str(path)))
    return _arrow_table(file.schema, map(file.get_batch, range(file.num_record_batches)), path)


def h5ad_table(path: Path, id_names: Sequence[str], layer: str | None, is_clinical: bool) -> Table:
    """The matrix or, as clinical data, `obs`."""
    what = "an AnnData (h5ad) file"
    with _explained(path, what), h5py.File(path, "r", locking=False) as file:
        if "obs" not in file or "var" not in file:
            raise InputError(f"{path} is an HDF5 file, but not AnnData (h5ad). Save the table as h5ad, TSV or Parquet.")
        anndata = _library("anndata", path, what)
        read = import_module("anndata.io").read_elem
        if is_clinical:
            _refuse_large(_stored_bytes(file["obs"]), path)
            return frame_block.table_of_frame(read(file["obs"]), str(path))
        matrix = "X" if layer is None else f"layers/{layer}"
        if matrix not in file:
            choices = suggestion(layer or "X", file.get("layers", []))
            raise InputError(f"{path} has no {matrix}. Name a layer with `layer`. {choices}")
        _refuse_large(sum(_stored_bytes(file[name]) for name in (matrix, "obs", "var")), path)
        data = anndata.AnnData(read(file[matrix]), read(file["obs"]), read(file["var"]))
    return frame_block.table_of_anndata(data, str(path), id_names, None)


def _stored_bytes(element: Any) -> int:
    if isinstance(element, h5py.Dataset):
        return element.nbytes
    return sum(map(_stored_bytes, element.values()))


def _r_frame(value: object) -> pd.DataFrame | None:
    """A data frame, or a matrix with names on both sides."""
    if isinstance(value, pd.DataFrame):
        return value
    if len(getattr(value, "coords", ())) == 2:
        return value.to_pandas().rename_axis(index=None, columns=None)  # type: ignore[attr-defined]
    return None


def r_table(path: Path, member: str | None, is_workspace: bool) -> Table:
    """An RDS file, or an RData file. Of several tables in it, `member` names one."""
    what = "an R data file (RDS or RData)"
    rdata = _library("rdata", path, what)
    with unpacked(path) as content:
        _refuse_large(_length(content), path)
    with _explained(path, what):
        parsed = rdata.parser.parse_file(path, extension=".rda" if is_workspace else ".rds")
        value = rdata.conversion.convert(parsed, default_encoding="utf-8")
        named = value if isinstance(value, dict) else {"": value}
        frames = {str(name): frame for name, item in named.items() if (frame := _r_frame(item)) is not None}
    if not frames:
        raise InputError(
            f"{path} is {what}, but holds neither a data frame nor a matrix with row and column names. Save one in R, "
            "such as `as.matrix(assay(x))` of a SummarizedExperiment, or `exprs(x)` of an ExpressionSet."
        )
    if member in frames:
        frames = {member: frames[member]}
    if len(frames) > 1 or (member and member not in frames):
        raise InputError(f"{path} holds the tables {listing(frames, 20)}. Name one with `member`.")
    [frame] = frames.values()
    return replace(frame_block.table_of_frame(frame, str(path)), is_frame=False)


def _length(content: Any) -> int:
    """The number of bytes, counted no further than the limit."""
    length = 0
    while length <= limits.MOST_WHOLE_BYTES and (chunk := content.read(1 << 24)):
        length += len(chunk)
    return length


def statistics_table(path: Path, reader: str, what: str, with_labels: bool) -> Table:
    """An SPSS, Stata or SAS file. `reader` names pyreadstat's function, and `with_labels` puts labels for codes."""
    pyreadstat = _library("pyreadstat", path, what)
    read = getattr(pyreadstat, reader)
    _refuse_large(path.stat().st_size, path)
    with _explained(path, what):
        _, about = read(str(path), metadataonly=True)
        _refuse_large(8 * (about.number_rows or 0) * about.number_columns, path)
        frame, about = read(str(path))
        if with_labels:
            frame = pyreadstat.set_value_labels(frame, about, formats_as_category=False)
    return frame_block.table_of_frame(frame, str(path), with_index=False)
