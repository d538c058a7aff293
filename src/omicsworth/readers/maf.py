"""A mutation annotation file as a matrix: 1 where a gene has a variant that changes its protein."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from omicsworth.errors import InputError
from omicsworth.readers import formats, limits
from omicsworth.readers.feature_names import Needed
from omicsworth.readers.grid import Table
from omicsworth.readers.meaning import SILENT
from omicsworth.readers.sample_types import from_barcode
from omicsworth.readers.scan import Scan
from omicsworth.readers.spool import Spool

ROWS_PER_BATCH = 200


class Calls(NamedTuple):
    genes_of: dict[str, set[str]]
    """The mutated genes of each sample that was sequenced."""
    silent_genes: set[str]


def _sequenced_samples(table: Table, case_list: Path | None) -> list[str]:
    if case_list is None:
        lines = [" ".join(cells) for cells in table.above if cells[0].lower().startswith("#sequenced_samples:")]
        return lines[0].partition(":")[2].split() if lines else []
    text = case_list.read_text(encoding="utf-8-sig", errors="replace")
    listed = re.search(r"^case_list_ids:(.*)", text, re.MULTILINE)
    return (listed[1] if listed else text).split()


def _calls(table: Table, case_list: Path | None) -> Calls:
    """A sample with no row is wild type only if it is listed as sequenced. Otherwise it lacks this modality."""
    columns = [formats.column_like(table.names, name) or 0 for name in formats.MAF.columns]
    calls = Calls({label: set() for label in _sequenced_samples(table, case_list)}, set())
    n_rows = 0
    for block in table.blocks:
        n_rows += len(block)
        limits.refuse_above(n_rows, limits.MOST_LONG_ROWS, "rows", table.file)
        for row, (gene, label, effect) in enumerate(zip(*block.columns(columns), strict=True)):
            if not label:
                raise InputError(f"{table.file}, {block.place(row)}: the row names no sample. Is the file cut off?")
            mutated = calls.genes_of.setdefault(label, set())
            if effect.lower() in SILENT or gene in ("", "Unknown"):
                calls.silent_genes.add(gene)
            else:
                mutated.add(gene)
    # A case list names the sample and a MAF may name its aliquot: the longer id stands for both.
    for label in list(calls.genes_of):
        if barcode := from_barcode(label):
            for shorter in {barcode.patient, barcode.sample, barcode.sample + barcode.vial} - {label}:
                if not calls.genes_of.get(shorter, True):
                    del calls.genes_of[shorter]
    return calls


def scan_maf(table: Table, case_list: Path | None, needed: Needed) -> Scan:
    """A gene that a saved model needs is wild type in all samples if it has no row."""
    genes_of, silent_genes = _calls(table, case_list)
    mutated_genes = set().union(*genes_of.values())
    scan = Scan(table.file, table.format, True, Spool(in_memory=True))
    scan.labels = list(genes_of)
    scan.names = sorted(mutated_genes.union(needed.features))
    scan.qualifiers = [""] * len(scan.names)
    scan.has_numbers = np.ones(len(scan.names), bool)
    scan.notes["genes with only silent variants"] = sorted(silent_genes - mutated_genes)
    limits.refuse_above(len(scan.labels), limits.MOST_PATIENTS, "samples", table.file)
    limits.refuse_above(len(scan.labels) * len(scan.names), limits.MOST_MATRIX_CELLS, "values", table.file)
    column_of = {gene: column for column, gene in enumerate(scan.names)}
    for start in range(0, len(scan.labels), ROWS_PER_BATCH):
        labels = scan.labels[start : start + ROWS_PER_BATCH]
        values = np.zeros((len(labels), len(scan.names)), np.int8)
        for row, label in enumerate(labels):
            values[row, [column_of[gene] for gene in genes_of[label]]] = 1
        scan.values.append(values)
    return scan
