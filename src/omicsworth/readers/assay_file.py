"""Read an assay of any size and shape: a matrix that lies either way, a long table, a MAF, or a file per sample."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from omicsworth.errors import InputError
from omicsworth.readers import feature_names, formats, limits
from omicsworth.readers.assay import Assay
from omicsworth.readers.assembling import INFERRED, Request, assemble_assay
from omicsworth.readers.cells import is_number
from omicsworth.readers.feature_names import Needed
from omicsworth.readers.grid import Table
from omicsworth.readers.header import find_column, is_row_counter, with_metadata_as_features
from omicsworth.readers.identifying import Naming, declared_naming, naming_of, spread_over
from omicsworth.readers.locations import Files
from omicsworth.readers.long_table import long_roles, scan_long_table, scan_sample_files
from omicsworth.readers.maf import scan_maf
from omicsworth.readers.meaning import BLANK_MARK, Meaning
from omicsworth.readers.opening import open_table
from omicsworth.readers.orientation import Layout, find_layout, unrecognised_ids, with_one_header_row
from omicsworth.readers.roster import Roster
from omicsworth.readers.rows import Row
from omicsworth.readers.scan import Scan, scan_samples_in_columns, scan_samples_in_rows
from omicsworth.study.sources import ModalitySource

OTHER_MEASURES = "columns or files that `samples` does not fit"


def _with(request: Request, **options: object) -> Request:
    return request._replace(source=request.source.model_copy(update=options))


def _flag_declared_bookkeeping(table: Table, scan: Scan) -> None:
    if table.bookkeeping:
        declared = table.bookkeeping
        scan.flagged |= {index: declared[name] for index, name in enumerate(scan.names) if name in declared}


def _scan_wide_table(
    table: Table, layout: Layout, meaning: Meaning, source: ModalitySource, is_sample: Callable[[str], bool]
) -> Scan:
    """With a row per sample. Columns that the study does not want are never converted."""
    others = np.delete(np.arange(len(table.names)), layout.label_column)
    names = [table.names[index] for index in others.tolist()]
    columns = others[feature_names.wanted_features(names, source, table.file)]
    if not len(columns):
        raise InputError(f"{table.file} has no features.")
    scan = scan_samples_in_rows(table, layout.label_column, columns, meaning, is_sample)
    scan.has_only_wanted = True
    id_columns = list(layout.other_id_columns)
    [first_column] = table.head.columns([0])
    if not table.names[0] or (len(first_column) >= 10 and is_row_counter(first_column)):
        id_columns.append(0)
    scan.flagged |= dict.fromkeys(np.flatnonzero(np.isin(columns, id_columns)).tolist(), formats.ANNOTATION)
    _flag_declared_bookkeeping(table, scan)
    return scan


def _from_rows(table: Table, layout: Layout, meaning: Meaning, request: Request) -> Assay:
    naming = layout.naming

    @cache
    def is_sample(label: str) -> bool:
        return naming.roster.admits_new or naming.knows(label)

    # What was inferred goes among the options, which a saved model keeps.
    if layout.label_column and table.names[layout.label_column] and not request.source.id:
        request = _with(request, id=table.names[layout.label_column])
    if roles := long_roles(table, request.source, layout.label_column):
        scan = scan_long_table(table, layout.label_column, roles, meaning, is_sample)
        names = {"feature": table.names[roles.feature], "value": table.names[roles.value]}
        scan.notes[INFERRED] = [f'{key}: "{name}"' for key, name in names.items() if not getattr(request.source, key)]
        request = _with(request, **names)
    else:
        scan = _scan_wide_table(table, layout, meaning, request.source, is_sample)
    if not any(map(is_sample, scan.labels)):
        raise unrecognised_ids(table, naming)
    limits.refuse_above(len(scan.labels), limits.MOST_PATIENTS, "patients", table.file)
    return assemble_assay(scan, naming, naming.assign(scan.labels, table.file), meaning, request)


def _annotation_columns(table: Table, layout: Layout, meaning: Meaning, kind: str) -> dict[int, str]:
    """The columns beside the samples' that describe the features, or hold other measures."""
    naming = layout.naming
    unknown = [index for index, label in enumerate(layout.labels) if not naming.knows(label)]
    causes = {index: OTHER_MEASURES for index in unknown if naming.template and not naming.id_in(layout.labels[index])}
    names = [table.names[index] for index in unknown]
    found = feature_names.bookkeeping(names, table.format, kind)
    found |= {slot: formats.ANNOTATION for slot, name in enumerate(names) if name in table.bookkeeping}
    # The last of the first rows lie below any further rows of the header. One stray word makes no annotation.
    last = table.head.after(max(len(table.head) - 5, 0))
    values, text_positions = meaning.of(last.convert(np.array(unknown, int), table.mark), table.mark)
    n_texts = np.bincount(text_positions % max(len(unknown), 1), minlength=len(unknown))
    is_text = (n_texts > 0) & (n_texts >= np.count_nonzero(values > BLANK_MARK, axis=0))
    found |= dict.fromkeys(np.flatnonzero(is_text).tolist(), formats.ANNOTATION)
    for flag in table.format.flags:
        found |= dict.fromkeys(feature_names.matching(names, flag.column), formats.ANNOTATION)
    return causes | {unknown[slot]: formats.ANNOTATION for slot in found}


def _from_columns(table: Table, layout: Layout, meaning: Meaning, request: Request) -> Assay:
    labels = layout.labels
    annotations = _annotation_columns(table, layout, meaning, request.source.kind)
    annotations.pop(layout.label_column, None)
    candidates = [
        index
        for index, label in enumerate(labels)
        if label and index != layout.label_column and index not in annotations
    ]
    limits.refuse_above(len(candidates), limits.MOST_PATIENTS, "patients", table.file)
    assigned = layout.naming.assign([labels[index] for index in candidates], table.file)
    columns = np.array([index for index in candidates if labels[index] in assigned.owners])
    scan = scan_samples_in_columns(table, layout.label_column, columns, labels, meaning)
    _flag_declared_bookkeeping(table, scan)
    for index in sorted(annotations):
        if table.names[index]:
            scan.notes.setdefault(annotations[index], []).append(table.names[index])
    metadata = [name for name, cause in table.bookkeeping.items() if cause == formats.METADATA]
    scan.notes[formats.METADATA] = metadata
    return assemble_assay(scan, layout.naming, assigned, meaning, request)


def assay_of_table(table: Table, roster: Roster, request: Request, files: Files | None = None) -> Assay:
    """`files` tells a MAF which samples were sequenced."""
    limits.refuse_above(len(table.names), limits.MOST_FEATURES, "columns", table.file)
    if request.needed:
        request = _with(request, **_options_that_do_not_fit(table, request.source, roster))
    if table.named_by:
        applied = [option for option in ("id", "feature") if getattr(request.source, option) == table.named_by]
        request = _with(request, **dict.fromkeys(applied))._replace(applied=dict.fromkeys(applied, table.named_by))
    source = request.source
    if table.format is formats.MAF:
        scan = scan_maf(table, files.sequenced if files else None, request.needed)
        naming = naming_of(scan.labels, source, roster, table.file)
        meaning = Meaning(source.model_copy(update={"zero": []}))
        return assemble_assay(scan, naming, naming.assign(scan.labels, table.file), meaning, request)
    if len(table.names) == 1:
        raise InputError(
            f"{table.file} has only one column. If another character separates its cells, set `delimiter`."
        )
    table = with_one_header_row(table)
    meaning = Meaning(source, has_genotypes=table.format is formats.VCF)
    layout = find_layout(table, source, declared_naming(source, roster), request.id_names, request.needed.includes)
    read = _from_rows if layout.patients_in_rows else _from_columns
    return read(table, layout, meaning, request)


def _options_that_do_not_fit(table: Table, source: ModalitySource, roster: Roster) -> dict[str, None]:
    """New patients need not come in the same layout as the training file, so its options apply only where they can."""
    names = with_one_header_row(table).names
    unfit = [
        option for option in ("id", "feature", "value") if find_column(getattr(source, option) or "", names) is None
    ]
    if source.sample_id and find_column(source.sample_id, list(roster.other_ids)) is None:
        unfit.append("sample_id")
    if source.samples:
        leading = table.head.columns(range(min(len(names), 40)))
        labels = [*spread_over(names), *(cells[0] for cells in leading), *(cells[-1] for cells in table.above)]
        if not any(map(Naming(roster, source.samples).id_in, labels)):
            unfit.append("samples")
    return dict.fromkeys(unfit)


def _from_sample_files(files: Files, roster: Roster, request: Request) -> Assay:
    folder = str(files.sample_folder)
    paths = {path.relative_to(folder).as_posix(): path for path in files.tables}
    naming = naming_of(list(paths), request.source, roster, folder)
    others = [label for label in paths if not naming.id_in(label)]
    assigned = naming.assign([label for label in paths if naming.id_in(label)], folder)
    meaning = Meaning(request.source)
    scan, value = scan_sample_files({label: paths[label] for label in assigned.owners}, folder, request.source, meaning)
    scan.notes[OTHER_MEASURES] = others
    if value and not request.source.value:
        scan.notes[INFERRED] = [f'value: "{value}"']
        request = _with(request, value=value)
    return assemble_assay(scan, naming, assigned, meaning, request)


def annotation_names(source: ModalitySource, id_names: Sequence[str]) -> list[str]:
    """The columns of an AnnData object's `obs` and `var` that may hold ids or names."""
    return [name for name in (source.feature, source.id, *id_names) if name]


def read_assay(
    files: Files,
    source: ModalitySource,
    roster: Roster,
    id_names: Sequence[str] = (),
    needed: Sequence[str] = (),
    needs_metadata: bool = False,
) -> Assay:
    """`id_names` are what the clinical table calls its id columns. `needed` are the features of a saved model.

    With `needs_metadata` they are also sought among a GCT file's metadata, which models of format 1 took for features.
    """
    request = Request(source, id_names, Needed(needed), files.panels)

    def is_header(row: Row) -> bool:
        cells = row.cells()
        if row.text.startswith("!"):
            return False
        if formats.has_columns_of(formats.MAF, cells[:500]) or formats.has_columns_of(formats.VCF, cells[:10]):
            return True
        if not row.is_marked and any(map(is_number, cells)):
            return False
        labels = set(spread_over(cells, 1000))
        n_known = sum(map(roster.knows, labels))
        # A row of data may hold a patient's id and a sample's or two.
        return n_known > 3 or (n_known > 1 and 2 * n_known >= len(labels))

    if files.sample_folder:
        assay = _from_sample_files(files, roster, request)
    else:
        table = open_table(files.tables[0], source, is_header, annotation_names(source, id_names))
        if needs_metadata:
            table = with_metadata_as_features(table, request.needed.includes)
        assay = assay_of_table(table, roster, request, files)
    return replace(assay, file=files.shown(assay.file))
