"""Tell which way a matrix lies, and where its ids and its features' names are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from omicsworth.errors import InputError, listing, suggestion
from omicsworth.readers import formats
from omicsworth.readers.cells import MISSING, is_number
from omicsworth.readers.grid import Table
from omicsworth.readers.header import find_column, is_row_counter
from omicsworth.readers.identifying import Naming, inferred_naming, no_patient, spread_over
from omicsworth.study.sources import ModalitySource

LEADING_COLUMNS = 40


@dataclass(frozen=True)
class Place:
    """A column, the header or a row above it, as a possible holder of the samples' ids."""

    name: str
    labels: Sequence[str]
    column: int | None
    naming: Naming

    @cached_property
    def n_known(self) -> int:
        return self.naming.n_known(spread_over(self.labels))

    @property
    def share(self) -> float:
        """How much of it is known. A column counts each id once, since a long table repeats them."""
        size = len(spread_over(self.labels)) if self.column is None else len(set(self.labels))
        return self.n_known / max(size, 1)


class Layout(NamedTuple):
    patients_in_rows: bool
    label_column: int
    """The column that names the rows."""
    labels: Sequence[str]
    """With patients in columns, each column's label."""
    naming: Naming
    other_id_columns: tuple[int, ...] = ()


def required_column(name: str, table: Table) -> int:
    if (index := find_column(name, table.names)) is None:
        raise InputError(f'{table.file}: there is no column "{name}". {suggestion(name, table.names[:1000])}')
    return index


def _filled_rightwards(cells: list[str]) -> list[str]:
    """A merged cell of a spreadsheet is saved with its text in the first column only."""
    filled = list(cells)
    for index in range(1, len(filled)):
        filled[index] = filled[index] or filled[index - 1]
    return filled


def with_one_header_row(table: Table) -> Table:
    """Where a header of two rows gives each sample several columns, join the rows: "P01 Beta_value"."""
    upper = _filled_rightwards(table.names)
    if len(table.names) < 3 or 2 * len(set(upper[1:])) > len(upper):
        return table
    lower = table.head.row(0)
    is_header_row = not any(map(is_number, lower)) and 2 * lower.count("") < len(lower)
    if len(table.head) > 1 and is_header_row and len(set(zip(upper, lower, strict=True))) == len(lower):
        table = table.after(1)
    elif table.above and len(table.above[-1]) <= len(upper) and table.format is formats.PLAIN:
        lower = table.names
        upper = _filled_rightwards(table.above[-1] + [""] * (len(lower) - len(table.above[-1])))
    else:
        return table
    names = [
        lower[0] or upper[0],
        *(f"{top} {bottom}".strip() for top, bottom in zip(upper[1:], lower[1:], strict=True)),
    ]
    if len(set(names)) <= len(set(table.names)):
        return table
    return replace(table, names=names, format=formats.format_of_header(names))


def _leading_columns(table: Table) -> dict[int, list[str]]:
    """The first columns that are filled, and the last if it holds text."""
    width = len(table.names)
    indexes = list(range(min(width, LEADING_COLUMNS)))
    if width > LEADING_COLUMNS and not is_number(table.head.row(0)[-1]):
        indexes.append(width - 1)
    columns = zip(indexes, table.head.columns(indexes), strict=True)
    return {index: cells for index, cells in columns if any(cells)}


def _is_counter(table: Table, index: int, cells: list[str]) -> bool:
    return not table.names[index] and is_row_counter(cells)


def _could_hold_ids(place: Place, follows_row_numbers: bool) -> bool:
    """Counts and calls can look like numbered patients, so a later column of numbers has to be convincing."""
    if formats.fits(formats.ID_LIKE, place.name) or not any(map(is_number, place.labels[:20])):
        return True
    if not all(map(str.isdigit, place.labels)) or len(set(place.labels)) < len(place.labels):
        return False
    return place.share > 0.5 if follows_row_numbers else len(place.labels) >= 10 and place.share >= 0.9


def _column_places(table: Table, naming: Naming, named: list[int]) -> list[Place]:
    def place(index: int, cells: list[str]) -> Place:
        return Place(table.names[index], cells, index, naming)

    if named:
        return list(map(place, named, table.head.columns(named)))
    columns = _leading_columns(table)
    places = [place(index, cells) for index, cells in columns.items() if not _is_counter(table, index, cells)]
    first = min(columns, default=0)
    return [
        found
        for found in places
        if found.column == first
        or _could_hold_ids(found, follows_row_numbers=found is places[0] and not table.is_frame)
    ]


def _metadata_places(table: Table, naming: Naming) -> list[Place]:
    """The rows that describe the samples in a GEO series matrix or a GCT file, such as !Sample_title."""
    if table.format not in (formats.GEO, formats.GCT):
        return []
    rows = [cells for cells in table.above if len(cells) == len(table.names) and not cells[0].startswith("!Series")]
    return [
        Place(cells[0].removeprefix("!Sample_"), ["", *cells[1:]], None, naming)
        for cells in rows
        if formats.fits(formats.ID_LIKE + "|.*title", cells[0].removeprefix("!Sample_"))
        or not any(map(is_number, cells))
    ]


def _one_of(places: list[Place], file: str) -> Place:
    """The place with the most ids. Another that gives the rows to other patients makes the file ambiguous."""
    best = max(places, key=lambda place: (place.n_known, place.share))
    owners = list(map(best.naming.owner, best.labels))
    for rival in places:
        if rival is best or 2 * rival.n_known <= best.n_known:
            continue
        for owner, other in zip(owners, map(rival.naming.owner, rival.labels), strict=True):
            if not (owner and other):
                continue
            if owner.patient != other.patient or (owner.sample and other.sample and owner.sample != other.sample):
                raise InputError(
                    f'{file}: both "{best.name}" and "{rival.name}" could hold the ids, and they differ: '
                    f'"{owner.sample or owner.patient}" beside "{other.sample or other.patient}". Name one with `id`.'
                )
    return best


def _names_samples(place: Place) -> bool:
    return any(owner and owner.sample for owner in map(place.naming.owner, place.labels))


def _best(places: list[Place], file: str) -> Place | None:
    """A sample's id says more than its patient's, so it goes first."""
    found = [place for place in places if place.share]
    if len(found) < 2:
        return next(iter(found), None)
    return _one_of(sorted(found, key=lambda place: not _names_samples(place)), file)


def _inferred(places: list[Place], table: Table) -> list[Place]:
    """Those places that fit the cohort under another naming."""
    renamed = []
    for place in places:
        if naming := inferred_naming(place.labels, place.naming, table.format.samples, table.file):
            renamed.append(replace(place, naming=naming))
    return renamed


def name_column(table: Table, source: ModalitySource, is_sample: Callable[[int], bool]) -> int:
    """The column of feature names. It is usually the first, but is never a sample's."""
    if source.feature:
        return required_column(source.feature, table)
    # `id` may instead name a row of metadata, such as a GEO series' titles.
    if source.id and (declared := find_column(source.id, table.names)) is not None:
        return declared
    if (usual := formats.column_like(table.names, *table.format.feature)) is not None:
        return usual
    columns = _leading_columns(table)
    first = next((index for index, cells in columns.items() if not _is_counter(table, index, cells)), 0)
    cells = table.head.row(0)
    is_fraction = is_number(cells[first]) and not cells[first].removesuffix(".0").lstrip("-").isdigit()
    if not is_sample(first) and not is_fraction:
        return first
    for index, cell in enumerate(cells):
        is_text = not is_number(cell) and cell.casefold() not in MISSING
        if (is_text or index < first) and not is_sample(index):
            return index
    raise InputError(
        f"{table.file} has patients in columns, but no column of feature names. Add one, or name it with `id`."
    )


def _named_columns(table: Table, source: ModalitySource, id_names: Sequence[str], naming: Naming) -> list[int]:
    """The columns that the study or the format says are ids."""
    if source.id:
        return [required_column(source.id, table)]
    usual = formats.column_like(table.names, table.format.id)
    searched = table.names if len(table.names) <= 2000 else table.names[:LEADING_COLUMNS]
    found = [usual, *(find_column(name, searched) for name in id_names)]
    named = [index for index in dict.fromkeys(found) if index is not None]
    if usual is not None or (named and any(place.share for place in _column_places(table, naming, named))):
        return named
    return []


def _row_numbers(table: Table, naming: Naming, header_has_ids: bool) -> Place | None:
    """Row numbers are ids only where nothing else is, since they would match numbered patients by chance."""
    [cells] = table.head.columns([0])
    if not _is_counter(table, 0, cells):
        return None
    place = Place("", cells, 0, naming)
    if table.is_frame and place.share and (not header_has_ids or is_row_counter(table.names[1:])):
        if cells[0] == "0" and not naming.knows("0") and naming.knows("1") and place.share > 0.5:
            raise InputError(
                f"{table.file} has no ids: its rows are numbered from 0, and the clinical table has no patient 0. "
                "Put the patients' ids in the index, and leave out any patient 0."
            )
        return place
    return place if place.share == 1 and not header_has_ids else None


def _new_patients(
    table: Table, source: ModalitySource, naming: Naming, id_names: Sequence[str], is_needed: Callable[[str], bool]
) -> Layout:
    """No clinical table lists these patients, so the layout is told by where a model's features are."""
    usual = formats.column_like(table.names, table.format.id)
    if not (source.value or usual is not None or any(map(is_needed, filter(None, table.names[1:])))):
        templates = (naming.template, *table.format.samples)
        fitting = (
            found for found in templates if found and any(map(naming._replace(template=found).id_in, table.names))
        )
        naming = naming._replace(template=next(fitting, ""))
        return Layout(False, name_column(table, source, lambda index: False), table.names, naming)
    named = [find_column(name, table.names[:2000]) for name in (source.id, *id_names) if name]
    for index in (*named, usual):
        if index is not None:
            return Layout(True, index, (), naming)
    first, second = table.head.columns([0, 1])
    # Row numbers give way to a column of ids beside them.
    has_ids_beside = all(second) and not is_needed(table.names[1]) and not (table.is_frame and is_number(second[0]))
    return Layout(True, int(_is_counter(table, 0, first) and has_ids_beside), (), naming)


def _fittest(table: Table, across: list[Place], down: list[Place]) -> Place | None:
    """The place that holds the ids. `across` has the header, if it may hold them, and then the rows of metadata."""
    in_header = across[0] if across and across[0].share else _best(across, table.file)
    in_column = _best(down, table.file)
    if not (in_header and in_column):
        return in_header or in_column
    if in_header.share < 0.1 * in_column.share or in_column.share < 0.1 * in_header.share:
        return max(in_header, in_column, key=lambda place: place.share)
    if table.is_frame and is_row_counter(table.names[1:]):
        return in_column
    known = [label for label in in_header.labels if in_header.naming.knows(label)]
    raise InputError(
        f"{table.file}: both the header and the first column hold patient ids, such as {listing(known[:2])}. "
        "Set `patients_in` to rows or columns."
    )


def _under_another_naming(table: Table, across: list[Place], down: list[Place]) -> Place | None:
    texts = down[:1] + [place for place in down[1:] if not is_number(place.labels[0])]
    for places in (across[:1], across[1:], texts):
        if found := _best(_inferred(places, table), table.file):
            return found
    return None


def _places(
    table: Table, source: ModalitySource, header: Place, id_names: Sequence[str]
) -> tuple[list[Place], list[Place]]:
    """The rows, and the columns, that the study and the format allow to hold the ids."""
    metadata = _metadata_places(table, header.naming)
    row_name = (source.id or "").removeprefix("!").removeprefix("Sample_")
    if row_name and (named := [place for place in metadata if find_column(row_name, [place.name]) == 0]):
        return named, []
    down = _column_places(table, header.naming, _named_columns(table, source, id_names, header.naming))
    if source.patients_in == "rows" or (table.format.id and down and down[0].share):
        return [], down
    if source.patients_in == "columns" or table.format in (formats.VCF, formats.GEO):
        return [header, *metadata], []
    return [header, *metadata], down


def find_layout(
    table: Table, source: ModalitySource, naming: Naming, id_names: Sequence[str], is_needed: Callable[[str], bool]
) -> Layout:
    """Decided by where the cohort's ids are. `id_names` are what the clinical table calls its id columns."""
    if naming.roster.admits_new:
        return _new_patients(table, source, naming, id_names, is_needed)
    header = Place("the header", table.names, None, naming)
    across, down = _places(table, source, header, id_names)
    found = _fittest(table, across, down)
    if source.patients_in != "columns" and (found is None or found is header):
        header_has_ids = source.patients_in != "rows" and header.share > 0
        found = _row_numbers(table, naming, header_has_ids) or found
    if found is None or found.share < 0.5:
        rival = _under_another_naming(table, across, down)
        if rival and (found is None or rival.n_known > found.n_known):
            found = rival
    if found is None:
        if not down or down[0].column is None:
            raise unrecognised_ids(table, naming)
        # The known patients may all come after the first rows.
        return Layout(True, down[0].column, (), naming)
    if found.column is not None:
        others = (place.column for place in down if place.share >= 0.9 and place.column != found.column)
        return Layout(True, found.column, (), found.naming, tuple(index for index in others if index is not None))
    labels = found.labels
    is_sample = found.naming.knows
    return Layout(False, name_column(table, source, lambda index: is_sample(labels[index])), labels, found.naming)


def unrecognised_ids(table: Table, naming: Naming) -> InputError:
    [first_column] = table.head.columns([0])
    # Annotations come first and last in a header, and samples in between.
    middle = max(len(table.names) // 2, 1)
    in_header = listing(table.names[middle : middle + 2])
    return no_patient(
        table.file, f"in the header ({in_header}) or in the first column ({listing(first_column[:2])})", naming
    )
