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
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers import limits

SAMPLE_BYTES = 16_000_000
SAMPLE_LINES = 30
SAMPLE_LINE_CHARACTERS = 2500
SAMPLE_CHARACTERS = 10_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
DELIMITERS = ["\t", ",", ";", " "]
COMMENT_MARKS = ("#", "!", "```")
MOST_LINES_IN_A_CELL = 50
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_BREAKS = re.compile(r"[\t\r\n]+")


class NoSuchSheetError(InputError):
    pass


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


class _IdleLines:
    """Blank lines and comments compress to almost nothing, so a small file could hold hours of them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._n_lines = 0
        self._n_characters = 0

    def count(self, text: str) -> None:
        self._n_lines += 1
        self._n_characters += len(text)
        limits.refuse_above(self._n_lines, limits.MOST_IDLE_LINES, "blank or comment lines", self._path)
        limits.refuse_above(self._n_characters, limits.MOST_IDLE_CHARACTERS, "blank or comment characters", self._path)

    def is_blank(self, text: str) -> bool:
        if text and not text.isspace():
            return False
        self.count(text)
        return True


def _joined(cells: Iterable[str]) -> str:
    cells = list(cells)
    text = "\t".join(cells)
    if text.count("\t") >= len(cells) or "\n" in text:
        return "\t".join(_BREAKS.sub(" ", cell) for cell in cells)
    return text


def _lines(stream: IO[str], idle: _IdleLines, path: Path) -> Iterator[Row]:
    longest = limits.MOST_LINE_CHARACTERS
    for number, line in enumerate(iter(partial(stream.readline, longest + 1), ""), 1):
        if len(line) > longest or "\0" in line:
            limits.refuse_above(len(line), longest, "characters in one line", path)
            raise InputError(
                f"{path}, line {number}: a NUL character, so the file is damaged or not text. Save it again."
            )
        text = line.lstrip("\ufeff").rstrip("\n")
        if text.startswith(COMMENT_MARKS):
            idle.count(text)
        if not idle.is_blank(text):
            yield Row(number, text)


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


def _with_tabs(line: Row, following: Iterator[Row], delimiter: str, path: Path) -> str:
    if delimiter == " ":
        line = Row(line.line, line.text.strip())
    elif '"' not in line.text:
        return line.text.replace("\t", " ").replace(delimiter, "\t")
    if line.is_marked and '"' in line.text:
        # A comment's quotes need not pair up.
        return "\t".join(cell.strip('"') for cell in line.text.split(delimiter))
    reader = csv.reader(_record_lines(line, following, path), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    try:
        return _joined(next(reader))
    except csv.Error as cause:
        raise InputError(f"{path}, line {line.line}: {cause}.") from None


def text_rows(path: Path, delimiter: str | None = None) -> Iterator[Row]:
    """The rows of a text file that are not blank."""
    # They take a while to import, and most jobs that import this module read no text.
    import chardet
    import clevercsv

    with unpacked(path) as binary:
        start = binary.read(SAMPLE_BYTES)
        encoding = chardet.detect(start, max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(
                f"{path} is not a table. Save it as TSV, CSV, xlsx or Parquet; for an archive, give `member`."
            )
        del start
        binary.seek(0)
        idle = _IdleLines(path)
        lines = _lines(io.TextIOWrapper(binary, encoding), idle, path)
        first = _first_lines(lines)
        if delimiter is None:
            sample = "\n".join(_shortened(line.text) for line in first if not line.is_marked)
            dialect = clevercsv.Detector().detect(sample, delimiters=DELIMITERS)
            # A table of one column has no delimiter.
            delimiter = dialect.delimiter if dialect and dialect.delimiter else "\t"
        lines = chain(first, lines)
        for line in lines:
            if delimiter == "\t" and '"' not in line.text:
                yield line
            elif not idle.is_blank(text := _with_tabs(line, lines, delimiter, path)):
                yield Row(line.line, text)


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
            raise NoSuchSheetError(f'{path} has no sheet "{sheet}". {suggestion(sheet, book.sheet_names)}')
        names = [sheet] if sheet else book.sheet_names
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (CalamineError, zipfile.BadZipFile) as cause:
        raise InputError(f"{path} is damaged or not a workbook ({cause}). For an archive, give `member`.") from None
    filled = [page for page in sheets if page.height]
    # A sheet of notes has a single column or row.
    filled = [page for page in filled if page.height > 1 and page.width > 1] or filled
    if len(filled) > 1:
        raise InputError(f"{path} has the sheets {listing(page.name for page in filled)}. Name one with `sheet`.")
    idle = _IdleLines(path)
    for page in filled:
        for line, cells in enumerate(page.to_python(skip_empty_area=False), 1):
            if not idle.is_blank(text := _joined(map(cell_text, cells))):
                yield Row(line, text)
