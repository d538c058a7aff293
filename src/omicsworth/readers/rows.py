"""Any table file as a stream of rows whose cells are joined by tabs. Every reader starts here."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers.limits import MOST_LINE_CHARACTERS, refuse_above

SAMPLE_BYTES = 16_000_000
COMMENT_MARKS = ("#", "!")
_CONTENT = re.compile(r"\S")
_BREAKS = re.compile(r"[\t\r\n]+")


class Row(NamedTuple):
    line: int
    text: str

    @property
    def width(self) -> int:
        return self.text.count("\t") + 1

    def cell(self, index: int) -> str:
        return self.text.split("\t", index + 1)[index].strip()

    def cells(self, most: int = -1) -> list[str]:
        return [cell.strip() for cell in self.text.split("\t", most)[: None if most < 0 else most]]


def refuse_placeholder(start: bytes, name: Path | str) -> None:
    """Name what often arrives in place of data."""
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Fetch the file with `git lfs pull`.")
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)", start, re.IGNORECASE):
        raise InputError(f"{name} is a web page, probably an error message, not the data. Download the file again.")
    if not start:
        raise InputError(f"{name} is empty.")


def read_rows(path: Path, sheet: str | None = None) -> Iterator[Row]:
    """The rows that are not blank. The format is told from the content, whatever the file is called."""
    try:
        with path.open("rb") as file:
            start = file.read(512)
        refuse_placeholder(start, path)
        if start.startswith(b"PAR1"):
            rows = _parquet_rows(path)
        elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            rows = _workbook_rows(path, sheet)
        else:
            rows = _text_rows(path, compressed=start.startswith(b"\x1f\x8b"))
        yield from (row for row in rows if _CONTENT.search(row.text))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is cut off or damaged. Copy or download it again.") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in one encoding. Save it as UTF-8.") from None
    except OSError as cause:
        raise InputError(f"{path}: {cause.strerror or cause}.") from None


def _joined(cells: Iterable[str]) -> str:
    cells = list(cells)
    text = "\t".join(cells)
    if text.count("\t") >= len(cells) or "\n" in text:
        return "\t".join(_BREAKS.sub(" ", cell) for cell in cells)
    return text


def _delimiter(lines: list[str]) -> str:
    """Tabs if most lines have them. Otherwise what gives the most cells, which a decimal comma never does."""
    plain = [
        re.sub(r'"[^"]*"', "x", line[:20_000]) for line in lines if line.strip() and not line.startswith(COMMENT_MARKS)
    ]
    usual = {
        mark: max(Counter(line.count(mark) for line in plain).items(), key=lambda pair: pair[::-1], default=(0, 0))[0]
        for mark in "\t;, "
    }
    present = {mark: 2 * sum(mark in line for line in plain) >= len(plain) for mark in usual}
    if present["\t"] or not any(present.values()):
        return "\t"
    if present[";"] and sum(";" in line for line in plain) >= sum("," in line for line in plain):
        return ";"
    return max(";,", key=usual.__getitem__) if present[";"] or present[","] else " "


def _text_rows(path: Path, compressed: bool) -> Iterator[Row]:
    with gzip.open(path) if compressed else path.open("rb") as binary:
        sample = binary.read(SAMPLE_BYTES)
        refuse_placeholder(sample, path)
        binary.seek(0)
        whole_lines = sample if len(sample) < SAMPLE_BYTES else sample.rpartition(b"\n")[0]
        # The library's own ranking expects prose, and can prefer cp1252 to valid UTF-8 in a table of numbers.
        readings = from_bytes(whole_lines, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf"))
        match = max(readings, key=lambda reading: reading.multi_byte_usage, default=None)
        if match is None or "\0" in str(match):
            raise InputError(
                f"{path} is not a table. Save it as TSV, CSV, xlsx or Parquet; for an archive, give `member`."
            )
        del sample, whole_lines, readings
        stream, line_number = io.TextIOWrapper(binary, match.encoding), 0
        delimiter = _delimiter(str(match).splitlines()[:60])
        del match

        def read_lines() -> Iterator[str]:
            nonlocal line_number
            while line := stream.readline(MOST_LINE_CHARACTERS + 1):
                refuse_above(len(line), MOST_LINE_CHARACTERS, "characters in one line", path)
                line_number += 1
                yield line.lstrip("\ufeff")

        lines = read_lines()
        for line in lines:
            first = line_number
            if delimiter != " " and ('"' not in line or line.startswith(COMMENT_MARKS)):
                text = line.rstrip("\n")
                yield Row(first, text if delimiter == "\t" else text.replace("\t", " ").replace(delimiter, "\t"))
                continue
            # A cell may span lines, but a quote that never closes must not swallow the rest of the file.
            record = chain([line.strip() if delimiter == " " else line], islice(lines, 50), _unclosed(path, first))
            try:
                yield Row(
                    first, _joined(next(csv.reader(record, delimiter=delimiter, skipinitialspace=delimiter != "\t")))
                )
            except csv.Error as cause:
                raise InputError(f"{path}, line {first}: {cause}.") from None


def _unclosed(path: Path, line: int) -> Iterator[str]:
    raise InputError(f'{path}, line {line}: a quote (") opens here and does not close.')
    yield


def _cell_text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _workbook_rows(path: Path, sheet: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f'{path} has no sheet "{sheet}". {suggestion(sheet, book.sheet_names)}')
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in ([sheet] if sheet else book.sheet_names)
        ]
        filled = [own for own in sheets if own.height]
    except CalamineError as cause:
        raise InputError(f"{path} is damaged or not a workbook ({cause}). For an archive, give `member`.") from None
    if len(filled) > 1:
        raise InputError(f"{path} has the sheets {listing(own.name for own in filled)}. Name one with `sheet`.")
    for own in filled:
        for line, cells in enumerate(own.to_python(skip_empty_area=False), 1):
            yield Row(line, _joined(map(_cell_text, cells)))


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
        # pandas stores its index, which holds the ids or names, after the other columns.
        index = [
            name for name in (file.schema_arrow.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)
        ]
        names = index + [name for name in file.schema_arrow.names if name not in index]
        yield Row(1, _joined("" if name.startswith("__index_level") else name for name in names))
        line = 1
        for batch in file.iter_batches(batch_size=max(20_000_000 // len(names), 1), columns=names):
            columns = [
                pc.replace_substring_regex(column.cast(pa.string()), _BREAKS.pattern, " ")
                if not pa.types.is_floating(column.type)
                else column.cast(pa.string())
                for column in batch.select(names).columns
            ]
            for text in pc.binary_join_element_wise(*columns, "\t", null_handling="replace"):
                line += 1
                yield Row(line, text.as_py())
    except pa.ArrowException as cause:
        raise InputError(f"{path} is cut off, damaged or not a flat table ({cause}).") from None
