"""A text file or a workbook as a stream of rows whose cells are joined by tabs."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet
import clevercsv

from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers import limits

SAMPLE_BYTES = 16_000_000
SAMPLE_LINES = 30
SAMPLE_LINE_CHARACTERS = 2500
SAMPLE_CHARACTERS = 10_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
DELIMITERS = ["\t", ",", ";", " "]
COMMENT_MARKS = ("#", "!")
MOST_LINES_IN_A_CELL = 50
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_CONTENT = re.compile(r"\S")
_BREAKS = re.compile(r"[\t\r\n]+")


class Row(NamedTuple):
    line: int
    text: str

    @property
    def width(self) -> int:
        return self.text.count("\t") + 1

    @property
    def is_marked(self) -> bool:
        """Whether the row begins as a comment does."""
        return self.text.startswith(COMMENT_MARKS)

    def cells(self) -> list[str]:
        return [cell.strip() for cell in self.text.split("\t")]


def refuse_placeholder(start: bytes, name: Path | str) -> None:
    """Name what often arrives in place of data."""
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Fetch the file with `git lfs pull`.")
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)", start, re.IGNORECASE):
        raise InputError(f"{name} is a web page, probably an error message, not the data. Download the file again.")
    if not start:
        raise InputError(f"{name} is empty.")


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, without its compression. Whatever goes wrong in reading it becomes an `InputError`."""
    try:
        with path.open("rb") as file:
            start = file.read(10)
            file.seek(0)
            readers = (reader for signature, reader in _COMPRESSIONS.items() if re.match(signature, start))
            with next(readers, nullcontext)(file) as content:
                yield content
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError):
        raise InputError(f"{path} is cut off or damaged. Copy or download it again.") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in one encoding. Save it as UTF-8.") from None
    except OSError as cause:
        raise InputError(f"{path}: {cause.strerror or cause}.") from None


def _without_blanks(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    """Blank lines and comments compress to almost nothing, so a small file could hold hours of them."""
    n_lines = n_characters = 0
    for row in rows:
        has_content = _CONTENT.search(row.text)
        if not has_content or row.is_marked:
            n_lines += 1
            n_characters += len(row.text)
            limits.refuse_above(n_lines, limits.MOST_IDLE_LINES, "blank or comment lines", path)
            limits.refuse_above(n_characters, limits.MOST_IDLE_CHARACTERS, "characters in blank or comment lines", path)
        if has_content:
            yield row


def _joined(cells: Iterable[str]) -> str:
    cells = list(cells)
    text = "\t".join(cells)
    if text.count("\t") >= len(cells) or "\n" in text:
        return "\t".join(_BREAKS.sub(" ", cell) for cell in cells)
    return text


def _lines(stream: IO[str], path: Path) -> Iterator[Row]:
    number = 0
    while line := stream.readline(limits.MOST_LINE_CHARACTERS + 1):
        limits.refuse_above(len(line), limits.MOST_LINE_CHARACTERS, "characters in one line", path)
        number += 1
        yield Row(number, line.lstrip("\ufeff").rstrip("\n"))


def _first_lines(lines: Iterator[Row]) -> list[Row]:
    """Enough lines to show the delimiter, and the comments among them."""
    first = []
    n_plain = n_characters = 0
    for line in lines:
        first.append(line)
        if not line.is_marked:
            n_plain += 1
            n_characters += min(len(line.text), SAMPLE_LINE_CHARACTERS)
        if n_plain == SAMPLE_LINES or n_characters >= SAMPLE_CHARACTERS:
            break
    return first


def _shortened(line: str) -> str:
    """The start of a line, cut outside quotes."""
    start = line[:SAMPLE_LINE_CHARACTERS]
    return start.rpartition('"')[0] if len(line) > len(start) and start.count('"') % 2 else start


def _record_lines(first: Row, lines: Iterator[Row], path: Path) -> Iterator[str]:
    """A cell may span lines, but a quote that never closes must not swallow the rest of the file."""
    for line in chain([first], islice(lines, MOST_LINES_IN_A_CELL)):
        yield f"{line.text}\n"
    raise InputError(f'{path}, line {first.line}: a quote (") opens here and does not close.')


def _split(lines: Iterator[Row], delimiter: str, path: Path) -> Iterator[Row]:
    for line in lines:
        if delimiter == " ":
            line = Row(line.line, line.text.strip())
        if line.is_marked and '"' in line.text:
            # A comment's quotes need not pair up.
            yield Row(line.line, "\t".join(cell.strip('"') for cell in line.text.split(delimiter)))
        elif delimiter == " " or '"' in line.text:
            reader = csv.reader(
                _record_lines(line, lines, path), delimiter=delimiter, skipinitialspace=delimiter != "\t"
            )
            try:
                yield Row(line.line, _joined(next(reader)))
            except csv.Error as cause:
                raise InputError(f"{path}, line {line.line}: {cause}.") from None
        elif delimiter == "\t":
            yield line
        else:
            yield Row(line.line, line.text.replace("\t", " ").replace(delimiter, "\t"))


def text_rows(path: Path, delimiter: str | None = None) -> Iterator[Row]:
    """The rows of a text file that are not blank."""
    with unpacked(path) as binary:
        start = binary.read(SAMPLE_BYTES)
        encoding = chardet.detect(start, max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(
                f"{path} is not a table. Save it as TSV, CSV, xlsx or Parquet; for an archive, give `member`."
            )
        del start
        binary.seek(0)
        lines = _without_blanks(_lines(io.TextIOWrapper(binary, encoding), path), path)
        first = _first_lines(lines)
        sample = "\n".join(_shortened(line.text) for line in first if not line.is_marked)
        if delimiter is None:
            dialect = clevercsv.Detector().detect(sample, delimiters=DELIMITERS)
            # A table of one column has no delimiter.
            delimiter = dialect.delimiter if dialect and dialect.delimiter else "\t"
        yield from _without_blanks(_split(chain(first, lines), delimiter, path), path)


def cell_text(value: object) -> str:
    """A typed cell as it would be written in a text file."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def workbook_rows(path: Path, sheet: str | None) -> Iterator[Row]:
    """The rows of the named sheet, or of the only one that is filled."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as parts:
                size = sum(part.file_size for part in parts.infolist())
        limits.refuse_above(size, limits.MOST_WHOLE_BYTES, "bytes when unpacked", path, "Save it as TSV or Parquet.")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f'{path} has no sheet "{sheet}". {suggestion(sheet, book.sheet_names)}')
        names = [sheet] if sheet else book.sheet_names
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (CalamineError, zipfile.BadZipFile) as cause:
        raise InputError(f"{path} is damaged or not a workbook ({cause}). For an archive, give `member`.") from None
    filled = [page for page in sheets if page.height]
    if len(filled) > 1:
        raise InputError(f"{path} has the sheets {listing(page.name for page in filled)}. Name one with `sheet`.")
    for page in filled:
        numbered = enumerate(page.to_python(skip_empty_area=False), 1)
        yield from _without_blanks((Row(line, _joined(map(cell_text, cells))) for line, cells in numbered), path)
