"""Work out which of a user's files are clinical tables and which are assays, by reading them as a run would."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from omicsworth.errors import InputError, listing
from omicsworth.readers import cbioportal, formats
from omicsworth.readers.assay import Assay
from omicsworth.readers.assay_file import read_assay
from omicsworth.readers.cells import MISSING, is_number
from omicsworth.readers.clinical import ClinicalTable
from omicsworth.readers.clinical_file import read_clinical
from omicsworth.readers.header import find_column
from omicsworth.readers.locations import find_files
from omicsworth.readers.opening import open_table
from omicsworth.readers.orientation import with_one_header_row
from omicsworth.study.sources import ClinicalSource, ModalitySource

_CLINICAL_FILE = r".*(clinic|pheno|patient|metadata|sample|survival|outcome|demograph|pdata|cohort).*"
_CLINICAL_COLUMN = (
    r"(.*[\W_])?(age|sex|gender|status|stage|grade|outcome|response|diagnosis|event|time|group)([\W_].*)?"
)
_GENE = re.compile(r"ENS[A-Z]*[GT]\d+.*|[A-Z][A-Z\d-]+|\d+(_[a-z])?_at")
_SHOWN_OPTIONS = ("samples", "sample_id", "feature", "value")
MOST_CLINICAL_COLUMNS = 1000
MOST_ID_COLUMNS = 4
_Clinical = tuple[ClinicalSource, ClinicalTable]


class FoundAssay(NamedTuple):
    source: ModalitySource
    summary: str
    """What was read, or why nothing could be."""
    is_read: bool


class Survey(NamedTuple):
    clinical: ClinicalSource
    table: ClinicalTable
    assays: list[FoundAssay]


class _Glimpse(NamedTuple):
    """What a file's first rows show."""

    path: Path
    format: formats.Format = formats.PLAIN
    id_columns: Sequence[str] = ()
    clinical_signs: float = 0
    """How many signs it shows of being a clinical table."""
    has_words: bool = False
    """Whether cells that would be an assay's values are text."""


def _glimpse(path: Path) -> _Glimpse:
    files = find_files([path], ModalitySource(path=[str(path)], kind="other"), Path())
    try:
        table = open_table(
            files.tables[0], ModalitySource(path=[str(path)], kind="other"), may_lack_header=path.is_dir()
        )
    except InputError:
        # A GEO series without values is still a clinical table, and any other fault is told when the file is read.
        return _Glimpse(path, clinical_signs=0.5)
    table = with_one_header_row(table)
    if path.is_dir() or table.format is not formats.PLAIN or len(table.names) > MOST_CLINICAL_COLUMNS:
        return _Glimpse(path, table.format, clinical_signs=0.5 if table.format is formats.GEO else 0)
    columns = table.head.columns(range(len(table.names)))
    filled = [[cell for cell in cells if cell.casefold() not in MISSING] for cells in columns]
    n_text = sum(not all(map(is_number, cells)) for cells in filled[1:])
    labels = [*table.names, *columns[0][:100]]
    signs = (
        formats.fits(_CLINICAL_FILE, path.name),
        any(formats.fits(_CLINICAL_COLUMN, label) for label in labels),
        n_text > 0.15 * len(columns) and not _kind_by_name(path),
    )
    named = [name for name in table.names if formats.fits(formats.ID_LIKE, name)]
    named.sort(key=lambda name: not formats.fits(".*(patient|subject|participant|case|donor).*", name))
    id_columns = list(dict.fromkeys(filter(None, [*named[:MOST_ID_COLUMNS], table.names[0]])))
    return _Glimpse(path, table.format, id_columns, sum(signs), has_words=2 * n_text > len(columns))


def _kind_by_name(path: Path | str) -> str | None:
    words = re.sub(r"[\W_]+", " ", Path(path).name)
    fitting = (
        kind for kind, pattern in formats.KIND_OF_FILES.items() if re.search(rf"\b({pattern})\b", words, re.IGNORECASE)
    )
    return next(fitting, None)


def _kind_by_content(assay: Assay) -> str:
    names = assay.features[:: len(assay.features) // 500 + 1]
    for kind, pattern in formats.KIND_OF_FEATURES.items():
        if 2 * sum(formats.fits(pattern, name) for name in names) > len(names):
            return kind
    if assay.values.dtype == np.int8:
        levels = set(np.unique(assay.values[assay.values > -100]).tolist())
        for kind, calls in (("mutation", {0, 1}), ("genotype", {0, 1, 2}), ("copy_number", {-2, -1, 0, 1, 2})):
            if levels <= calls:
                return kind
    n_genes = sum(_GENE.fullmatch(name) is not None for name in names)
    return "expression" if 2 * n_genes > len(names) else "other"


def _read(source: ModalitySource, kind_is_known: bool, clinical: ClinicalSource, table: ClinicalTable) -> FoundAssay:
    try:
        files = find_files([Path(source.path[0])], source, Path())
        assay = read_assay(files, source, table.roster(), (clinical.id, clinical.sample_id))
    except InputError as problem:
        return FoundAssay(source, str(problem), is_read=False)
    inferred = json.loads(assay.reading.options)
    options = {option: inferred[option] for option in _SHOWN_OPTIONS if option in inferred}
    if not kind_is_known:
        options["kind"] = _kind_by_content(assay)
    summary = f"{len(set(assay.patients)):,} patients, and {len(assay.features):,} features such as "
    return FoundAssay(source.model_copy(update=options), summary + f'"{assay.features[0]}".', is_read=True)


def _assay_of(glimpse: _Glimpse, clinical: ClinicalSource, table: ClinicalTable) -> FoundAssay:
    kind = glimpse.format.kind or _kind_by_name(glimpse.path) or ("mutation" if glimpse.has_words else None)
    source = ModalitySource.model_validate({"path": str(glimpse.path), "kind": kind or "other"})
    return _read(source, kind is not None, clinical, table)


def _survey_portal(folder: Path, others: Sequence[Path]) -> Survey:
    clinical = ClinicalSource(path=[str(folder)])
    table = read_clinical(find_files([folder], clinical, Path()).tables, clinical)
    assays = []
    for meta in cbioportal.metas(folder):
        if "stable_id" in meta and cbioportal.existing(folder, [meta["data_filename"]]):
            kind = _kind_by_name(meta["data_filename"]) or _kind_by_name(meta["stable_id"])
            options = {"path": str(folder), "profile": meta["stable_id"], "kind": kind or "other"}
            assays.append(_read(ModalitySource.model_validate(options), kind is not None, clinical, table))
    return Survey(clinical, table, assays + [_assay_of(_glimpse(path), clinical, table) for path in others])


def _read_clinical(paths: Sequence[Path], id_column: str, id_columns: Sequence[str]) -> _Clinical:
    """With a column of sample ids if patients repeat, and with every type of sample that some patient has alone."""
    source = ClinicalSource(path=list(map(str, paths)), id=id_column)
    table = read_clinical(paths, source)
    of_samples = [name for name in id_columns if name != id_column and formats.fits(".*sample.*", name)]
    if of_samples and not table.samples and len(table.files[0].patients) > len(table.patients):
        source = source.model_copy(update={"sample_id": of_samples[0]})
        table = read_clinical(paths, source)
    if len(table.without_sample) > len(table.patients) / 4:
        types = Counter(kind for _, kind in table.samples.values())
        source = source.model_copy(update={"sample_types": sorted(types, key=lambda kind: kind != "primary")})
        table = read_clinical(paths, source)
    return source, table


def _clinical_readings(main: _Glimpse, others: Sequence[_Glimpse]) -> Iterator[_Clinical]:
    """For each column that could hold the patients' ids: the table, joined with the clinical files that share it."""
    default = ClinicalSource.model_fields["id"].default
    has_default = find_column(default, list(main.id_columns)) is not None
    id_columns = [default] if has_default else [*main.id_columns, default]
    problems = []
    for id_column in id_columns:
        paths = [main.path]
        try:
            found = _read_clinical(paths, id_column, main.id_columns)
        except InputError as problem:
            problems.append(problem)
            continue
        for other in others:
            if other.clinical_signs >= 2 and find_column(id_column, list(other.id_columns)) is not None:
                # One that cannot be joined, such as another cohort's, is listed among the files that were not read.
                with suppress(InputError):
                    found = _read_clinical([*paths, other.path], id_column, main.id_columns)
                    paths.append(other.path)
        yield found
    if len(problems) == len(id_columns):
        raise problems[0]


def survey_files(paths: Sequence[Path]) -> Survey:
    paths = list(dict.fromkeys(paths))
    for path in paths:
        if cbioportal.is_study(path):
            return _survey_portal(path, [other for other in paths if other != path])
    glimpses = list(map(_glimpse, paths))
    main = max(glimpses, key=lambda glimpse: glimpse.clinical_signs)
    if not main.clinical_signs:
        raise InputError(f"None of {listing(paths)} looks like a clinical table. Add the file that holds the outcome.")
    others = [glimpse for glimpse in glimpses if glimpse is not main]
    surveys = []
    for clinical, table in _clinical_readings(main, others):
        unused = [
            glimpse for glimpse in glimpses if str(glimpse.path) not in clinical.path or glimpse.format is formats.GEO
        ]
        surveys.append(Survey(clinical, table, [_assay_of(glimpse, clinical, table) for glimpse in unused]))
        if all(assay.is_read for assay in surveys[-1].assays):
            break
    return max(surveys, key=lambda survey: sum(assay.is_read for assay in survey.assays))
