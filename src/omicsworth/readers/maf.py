"""A mutation annotation file as a matrix: 1 where a gene has a variant that changes its protein."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from omicsworth.errors import InputError
from omicsworth.readers.assay import Assay, wanted_features
from omicsworth.readers.header import Table
from omicsworth.readers.roster import Roster, in_patient_order
from omicsworth.study.sources import ModalitySource

COLUMNS = ("hugo_symbol", "tumor_sample_barcode", "variant_classification")
SILENT = {"silent", "intron", "3'utr", "5'utr", "3'flank", "5'flank", "igr", "rna"}


def is_maf_header(names: list[str]) -> bool:
    return set(COLUMNS) <= {name.lower() for name in names[:500]}


def _sequenced_samples(table: Table, case_list: Path | None) -> list[str]:
    if case_list is None:
        lines = [row.text for row in table.preamble if row.text.lower().startswith("#sequenced_samples:")]
        return lines[0].partition(":")[2].split() if lines else []
    text = case_list.read_text(encoding="utf-8-sig", errors="replace")
    listed = re.search(r"^case_list_ids:(.*)", text, re.MULTILINE)
    return (listed[1] if listed else text).split()


class Calls(NamedTuple):
    samples: set[str]
    mutated: set[tuple[str, str]]
    silent_genes: set[str]


def maf_calls(table: Table, case_list: Path | None) -> Calls:
    """A sample with no row is wild type only if it is listed as sequenced. Otherwise it lacks this modality."""
    positions = [[name.lower() for name in table.names].index(name) for name in COLUMNS]
    labels, mutated, silent_genes = set(_sequenced_samples(table, case_list)), set(), set()
    for row in table.rows:
        cells = row.cells(max(positions) + 1)
        if len(cells) <= max(positions):
            raise InputError(f"{table.path}, line {row.line}: the row ends early. Is the file cut off?")
        gene, label, effect = (cells[position] for position in positions)
        labels.add(label)
        if effect.lower() in SILENT or gene in ("", "Unknown"):
            silent_genes.add(gene)
        else:
            mutated.add((label, gene))
    # A case list names the sample and a MAF may name its aliquot: the longer id stands for both.
    labels -= {
        label[:length]
        for label in labels
        if label.upper().startswith("TCGA")
        for length in (12, 15, 16)
        if len(label) > length
    } - {label for label, _ in mutated}
    return Calls(labels, mutated, silent_genes)


def read_maf(
    table: Table, source: ModalitySource, roster: Roster, case_list: Path | None, also: Sequence[str]
) -> Assay:
    labels, mutated, silent_genes = maf_calls(table, case_list)
    chosen = roster.choose(labels, table.path)
    if not chosen.labels:
        raise InputError(f"{table.path}: no Tumor_Sample_Barcode belongs to a patient of the clinical table.")
    genes = sorted({gene for _, gene in mutated}.union(also))
    genes = [gene for gene, wanted in zip(genes, wanted_features(genes, source, table.path), strict=True) if wanted]
    patients, column_of = in_patient_order(chosen.labels), {gene: column for column, gene in enumerate(genes)}
    row_of = {chosen.labels[patient]: row for row, patient in enumerate(patients)}
    values = np.zeros((len(patients), len(genes)), np.int8, order="F")
    for label, gene in mutated:
        if label in row_of and gene in column_of:
            values[row_of[label], column_of[gene]] = 1
    only_silent = tuple(sorted(silent_genes - {gene for _, gene in mutated}))
    notes = {"genes with only silent variants": only_silent} if only_silent else {}
    return Assay(str(table.path), tuple(patients), tuple(genes), values, chosen.set_aside, notes)
