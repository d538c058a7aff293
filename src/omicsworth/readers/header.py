"""Find a table's header under its titles and comments."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from omicsworth.errors import InputError
from omicsworth.readers.cells import decimal_mark
from omicsworth.readers.rows import COMMENT_MARKS, Row, read_rows

HEAD_ROWS = 300
HEAD_CHARACTERS = 8_000_000
_EMPTY_CELL = re.compile(r"\t *(?=\t)")


@dataclass
class Table:
    path: Path
    names: list[str]
    preamble: list[Row]
    first_rows: list[Row]
    rows: Iterator[Row]
    """Every row under the header, from the first."""
    mark: str

    def fitted(self, row: Row, pad: bool) -> Row:
        """The row with exactly one cell per name. `pad` lets it stop early, as rows typed by hand do."""
        surplus = row.width - len(self.names)
        if surplus == 0:
            return row
        if surplus < 0 and pad:
            return Row(row.line, row.text + "\t" * -surplus)
        kept, *extra = row.text.rsplit("\t", max(surplus, 0))
        if surplus < 0 or "".join(extra).strip():
            cause = "Is the file cut off?" if surplus < 0 else "Does a cell hold an unquoted separator?"
            raise InputError(
                f"{self.path}, line {row.line}: {row.width} cells, but the header has {len(self.names)}. {cause}"
            )
        return Row(row.line, kept)


def _filled(row: Row) -> int:
    padded = f"\t{row.text}\t"
    return row.width - (len(_EMPTY_CELL.findall(padded)) if "\t\t" in padded or "\t " in padded else 0)


def open_table(path: Path, sheet: str | None, is_header: Callable[[Row], bool]) -> Table:
    """The header is the first row that `is_header` accepts, or else the first that is about as full as any."""
    return table_of_rows(read_rows(path, sheet), path, is_header)


def table_of_rows(rows: Iterator[Row], path: Path, is_header: Callable[[Row], bool]) -> Table:
    head, size, n_plain = [], 0, 0
    for row in rows:
        head.append(row)
        size, n_plain = size + len(row.text), n_plain + (not row.text.startswith(COMMENT_MARKS))
        if (
            n_plain >= HEAD_ROWS
            or (size > HEAD_CHARACTERS and len(row.text) > 1000 and n_plain > 7)
            or size > 50 * HEAD_CHARACTERS
        ):
            break
    filled = [_filled(row) for row in head]
    fullest = max(filled, default=0)
    wide = [index for index, count in enumerate(filled) if count > 0.6 * fullest or count == fullest - 1 > 1]
    plain = [index for index in wide if not head[index].text.startswith(COMMENT_MARKS)]
    recognised = (
        index
        for index in range(min(plain[0] + 8 if plain else 0, len(head)))
        if 2 * filled[index] >= fullest and is_header(head[index])
    )
    position = next(recognised, plain[0] if plain else len(head))
    first_rows = [row for row in head[position + 1 :] if not _is_comment(row, fullest)]
    if not first_rows:
        raise InputError(f"{path} has no rows of data under a header.")
    names = head[position].cells()
    usual_width = Counter(row.width for row in first_rows).most_common(1)[0][0]
    if usual_width == len(names) + 1 and any(row.text.rpartition("\t")[2].strip() for row in first_rows):
        names = ["", *names]  # R's write.table gives the row names no header cell.
    while len(names) > usual_width and not names[-1]:
        names.pop()
    remaining = chain(first_rows, (row for row in rows if not _is_comment(row, fullest)))
    return Table(path, names, head[:position], first_rows, remaining, decimal_mark(row.text for row in first_rows))


def _is_comment(row: Row, fullest: int) -> bool:
    """A full row that starts with # is data, such as a gene that Excel turned into #NAME?."""
    return row.text.startswith(COMMENT_MARKS) and 2 * _filled(row) <= fullest


def plain_name(name: str) -> str:
    """A column's name apart from case, spacing and R's dots."""
    return "_".join(re.findall(r"[^\W_]+|[+<>%]", name.casefold()))


def find_column(name: str, names: list[str]) -> int | None:
    if name in names:
        return names.index(name)
    wanted = plain_name(name)
    matches = [index for index, own in enumerate(names) if plain_name(own) == wanted]
    return matches[0] if len(matches) == 1 else None


def is_row_counter(cells: list[str]) -> bool:
    """The column of row numbers that R and pandas add."""
    return cells[0] in ("0", "1") and cells == [str(int(cells[0]) + offset) for offset in range(len(cells))]
