"""Find a table's header under its titles, comments and metadata."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice

from omicsworth.errors import InputError
from omicsworth.readers import formats
from omicsworth.readers.cells import decimal_mark, is_number
from omicsworth.readers.grid import Table
from omicsworth.readers.rows import COMMENT_MARKS, Row
from omicsworth.readers.text_block import TextBlock, text_blocks

HEAD_ROWS = 300
HEAD_CHARACTERS = 8_000_000
MOST_TITLE_ROWS = 8
GCT_METADATA_LINE = 4
_EMPTY_CELL = re.compile(r"\t *(?=\t)")


def plain_name(name: str) -> str:
    """A column's name apart from case, spacing and R's dots."""
    return "_".join(re.findall(r"[^\W_]+|[+<>%]", name.casefold()))


def find_column(name: str, names: list[str]) -> int | None:
    """The column of this name, or the only one that differs from it in no more than case and punctuation."""
    if name in names:
        return names.index(name)
    wanted = plain_name(name)
    first_word = wanted.partition("_")[0]
    found = [
        index for index, other in enumerate(names) if first_word in other.casefold() and plain_name(other) == wanted
    ]
    return found[0] if len(found) == 1 else None


def is_row_counter(cells: list[str]) -> bool:
    """Whether these are the row numbers that R and pandas add."""
    return cells[0] in ("0", "1") and cells == [str(int(cells[0]) + offset) for offset in range(len(cells))]


def _n_filled(row: Row) -> int:
    padded = f"\t{row.text}\t"
    if "\t\t" in padded or "\t " in padded:
        return row.width - len(_EMPTY_CELL.findall(padded))
    return row.width


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    head = []
    size = n_plain = 0
    for row in rows:
        head.append(row)
        if not row.is_marked:
            size += len(row.text)
            n_plain += 1
        if n_plain >= HEAD_ROWS or (size > HEAD_CHARACTERS and n_plain >= MOST_TITLE_ROWS):
            break
    return head


def _header_position(head: list[Row], filled: list[int], is_header: Callable[[Row], bool]) -> int:
    """The first row that `is_header` accepts, or else the first that is about as full as any."""
    fullest = max((count for row, count in zip(head, filled, strict=True) if not row.is_marked), default=0)
    wide = [index for index, count in enumerate(filled) if count > 0.6 * fullest or count == fullest - 1 > 1]
    first = next((index for index in wide if not head[index].is_marked), len(head))
    for index in range(min(first + MOST_TITLE_ROWS, len(head))):
        if 2 * filled[index] >= fullest and is_header(head[index]):
            return index
    if 0 < first < len(head) and _heads_the_data(head[first - 1], head[first:]):
        return first - 1
    return first


def _heads_the_data(above: Row, rows: list[Row]) -> bool:
    """Whether a row that was passed over, for being a comment or short, is the header of the rows below it."""
    first = rows[0].cells()
    if above.is_marked:
        has_numbers = 2 * sum(map(is_number, first[1:1000])) >= len(first[1:1000]) > 1
        return above.width == len(first) and has_numbers and not any(map(is_number, above.cells()[:1000]))
    # Above the row names and one column of values, R writes a header of one cell.
    if len(first) != 2:
        return False
    is_value = is_number(first[1]) or any(row.cells()[-1] == first[1] for row in rows[1:])
    return above.cells()[0] == "" or (above.width == 1 and is_value)


def _table(file: str, names: list[str], head: list[Row], rest: Iterator[Row], above: list[Row]) -> Table:
    def is_data(row: Row) -> bool:
        """A full row that starts with # is data, such as a gene that Excel turned into #NAME?."""
        return not row.text.startswith(COMMENT_MARKS) or 2 * _n_filled(row) > max(len(names), 2)

    head = list(filter(is_data, head))
    usual_width = Counter(row.width for row in head).most_common(1)[0][0] if head else len(names)
    if usual_width == len(names) + 1 and any(row.text.rpartition("\t")[2].strip() for row in head):
        names = ["", *names]  # R's write.table gives the row names no header cell.
    while len(names) > usual_width and not names[-1]:
        names.pop()
    known = formats.format_of_header(names)
    rows: Iterator[Row] = chain(head, filter(is_data, rest))
    if formats.fits(known.optional_last, names[-1]):
        rows = (Row(row.line, f"{row.text}\t") for row in rows)
    return Table(
        file=file,
        names=names,
        head=TextBlock(file, len(names), head),
        blocks=text_blocks(rows, file, len(names)),
        mark=decimal_mark(row.text for row in head),
        format=known,
        above=[row.cells() for row in above],
    )


def _gct_table(rows: Iterator[Row], file: str) -> Table:
    """Line 2 counts the rows and columns of values, and in version 1.3 the columns and rows of metadata."""
    start = list(islice(rows, 3))
    counts = start[1].text.split() if len(start) == 3 else []
    if len(counts) not in (2, 4) or not all(map(str.isdecimal, counts)):
        raise InputError(f"{file} begins as a GCT file, but line 2 does not give its numbers of rows and columns.")
    n_rows, _, n_annotations, n_metadata = map(int, counts if len(counts) == 4 else [*counts, "1", "0"])
    metadata = list(islice(rows, n_metadata))

    def counted() -> Iterator[Row]:
        n_found = 0
        for row in rows:
            n_found += 1
            yield row
        if n_found < n_rows:
            raise InputError(f"{file} has {n_found} rows of values, but line 2 says {n_rows}. Is the file cut off?")

    values = counted()
    table = _table(file, start[2].cells(), _first_rows(values), values, metadata)
    bookkeeping = dict.fromkeys(table.names[1 : 1 + n_annotations], formats.ANNOTATION)
    bookkeeping |= {cells[0]: formats.METADATA for cells in table.above}
    return replace(table, format=formats.GCT, bookkeeping=bookkeeping)


def with_metadata_as_features(table: Table, is_feature: Callable[[str], bool]) -> Table:
    """A GCT file's table, in which the rows of metadata that `is_feature` accepts are rows of values."""
    if table.format is not formats.GCT:
        return table
    numbered = enumerate(table.above, GCT_METADATA_LINE)
    rows = [Row(line, "\t".join(cells)) for line, cells in numbered if is_feature(cells[0])]
    if not rows:
        return table
    names = {row.cells()[0] for row in rows}
    return replace(
        table,
        blocks=chain([TextBlock(table.file, len(table.names), rows)], table.blocks),
        bookkeeping={name: cause for name, cause in table.bookkeeping.items() if name not in names},
    )


def _adat_table(rows: Iterator[Row], file: str) -> Table:
    """After ^TABLE_BEGIN, indented rows describe the aptamers, and the next row names the samples' fields."""
    for row in rows:
        if row.text.startswith("^TABLE_BEGIN"):
            break
    described: dict[str, list[str]] = {}
    for row in rows:
        cells = row.cells()
        if cells[0] and "SeqId" in described:
            break
        indent = next(index for index, cell in enumerate(cells) if cell)
        described[cells[indent]] = cells[indent + 1 :]
    else:
        raise InputError(f"{file} begins as a SomaScan ADAT file, but has no table with a SeqId row. Is it cut off?")
    aptamers = described["SeqId"]
    fields = cells[:indent]
    names = [*fields, *[""] * (indent + 1 - len(fields)), *aptamers]
    controls = {
        aptamer: flag.cause
        for flag in formats.ADAT.flags
        for aptamer, cell in zip(aptamers, described.get(flag.column, []), strict=False)
        if formats.fits(flag.cell, cell)
    }
    return replace(_table(file, names, _first_rows(rows), rows, []), format=formats.ADAT, bookkeeping=controls)


def table_of_rows(rows: Iterator[Row], file: str, is_header: Callable[[Row], bool], may_lack_header: bool) -> Table:
    """With `may_lack_header`, a table that begins with numbers gets the column names 1, 2 and so on."""
    first = list(islice(rows, 1))
    known = formats.format_of_first_line(first[0].text if first else "")
    rows = chain(first, rows)
    if known is formats.GCT:
        return _gct_table(rows, file)
    if known is formats.ADAT:
        return _adat_table(rows, file)
    head = _first_rows(rows)
    starts = (index for index, row in enumerate(head) if formats.fits(known.header_start, row.text.partition("\t")[0]))
    position = next(starts, None)
    if position is None:
        position = _header_position(head, list(map(_n_filled, head)), is_header)
    if position == len(head):
        raise InputError(f"{file} has no rows of data under a header.")
    names = head[position].cells()
    first_data = position + 1
    if may_lack_header and is_number(names[-1]):
        names = [str(number + 1) for number in range(len(names))]
        first_data = position
    table = _table(file, names, head[first_data:], rows, head[:position])
    return table if known is formats.PLAIN else replace(table, format=known)
