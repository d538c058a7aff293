"""Open a table file of any format, which is told from its content, whatever the file is called."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from omicsworth.errors import InputError
from omicsworth.readers import formats
from omicsworth.readers.grid import Table
from omicsworth.readers.header import table_of_rows
from omicsworth.readers.rows import Row, refuse_placeholder, text_rows, unpacked, workbook_rows
from omicsworth.study.sources import ModalitySource, Source

_PARQUET = b"PAR1\x15"
_FEATHER = b"ARROW1\0"
_HDF5 = b"\x89HDF"
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_R_DATA = re.compile(rb"(RD[XAB][23]\n)?([XB]\n\0\0\0[\x02\x03]|A\n[23]\n\d)")
_STATISTICS_FILES = {
    rb"\$FL[23]": ("read_sav", "an SPSS file"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("read_dta", "a Stata file"),
    rb"HEADER RECORD\*{7}LIB": ("read_xport", "a SAS transport file"),
    rb"\0{12}\xc2\xea\x81\x60": ("read_sas7bdat", "a SAS data file"),
}


def _binary_table(path: Path, start: bytes, source: Source, id_names: Sequence[str]) -> Table:
    # This imports pandas, which a text file does not need.
    from omicsworth.readers import containers

    layer = source.layer if isinstance(source, ModalitySource) else None
    is_clinical = not isinstance(source, ModalitySource)
    if found := _R_DATA.match(start):
        return containers.r_table(path, source.member, is_workspace=bool(found[1]))
    for signature, (reader, what) in _STATISTICS_FILES.items():
        if re.match(signature, start):
            return containers.statistics_table(path, reader, what, with_labels=is_clinical)
    if start.startswith(_HDF5):
        return containers.h5ad_table(path, id_names, layer, is_clinical)
    if start.startswith(_FEATHER):
        return containers.feather_table(path)
    return containers.parquet_table(path)


def _is_binary(start: bytes) -> bool:
    signatures = (_R_DATA.pattern, *_STATISTICS_FILES)
    return start.startswith((_PARQUET, _FEATHER, _HDF5)) or any(re.match(signature, start) for signature in signatures)


def open_table(
    path: Path,
    source: Source,
    is_header: Callable[[Row], bool] = lambda row: False,
    id_names: Sequence[str] = (),
    may_lack_header: bool = False,
) -> Table:
    """`is_header` recognises the header among the first rows of text. `id_names` are columns that may hold ids."""
    with unpacked(path) as content:
        start = content.read(512)
    refuse_placeholder(start, path)
    for signature, (what, tool) in formats.UNREADABLE.items():
        if start.startswith(signature):
            raise InputError(f"{path} is {what}. Make a table of it with {tool}.")
    if _is_binary(start):
        return _binary_table(path, start, source, id_names)
    rows = workbook_rows(path, source.sheet) if start.startswith(_WORKBOOK) else text_rows(path, source.delimiter)
    table = table_of_rows(rows, str(path), is_header, may_lack_header)
    # A GEO series of sequencing data describes its samples, but has no values.
    if not len(table.head) and (table.format is not formats.GEO or isinstance(source, ModalitySource)):
        raise InputError(f"{path} has no rows of data under a header.")
    return table
