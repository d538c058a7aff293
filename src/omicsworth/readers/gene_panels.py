"""In a cBioPortal study, a gene that is not on a sample's panel was not looked at: it is missing, not wild type."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from omicsworth.core.arrays import MISSING_CALL, Array, as_floats
from omicsworth.readers.cbioportal import GenePanels, read_fields
from omicsworth.readers.cells import MISSING
from omicsworth.readers.opening import open_table
from omicsworth.readers.roster import loose_id
from omicsworth.study.sources import Source

_ALL_GENES = re.compile(r"w[egx]s([\W_]+w[egx]s)?|whole.*|exome", re.IGNORECASE)


def _panel_of_samples(panels: GenePanels) -> dict[str, str]:
    """By loose sample id. A sample that was profiled on no panel is not listed."""
    if panels.matrix is None:
        return {}
    table = open_table(panels.matrix, Source(path=[str(panels.matrix)]))
    # Older studies put their own id before the profile's.
    columns = [index for index, name in enumerate(table.names) if f"_{name}".endswith(f"_{panels.profile}")]
    if not columns:
        return {}
    pairs = (pair for block in table.blocks for pair in zip(*block.columns([0, columns[0]]), strict=True))
    return {loose_id(sample): panel for sample, panel in pairs}


def _genes_of_panels(paths: Sequence[Path]) -> dict[str, set[str]]:
    definitions = map(read_fields, paths)
    return {
        fields["stable_id"]: set(fields["gene_list"].split())
        for fields in definitions
        if {"stable_id", "gene_list"} <= set(fields)
    }


def blank_untested(
    values: Array, samples: Sequence[Sequence[str]], genes: Sequence[str], panels: GenePanels
) -> dict[str, list[str]]:
    """Makes the zeros off each sample's panel missing, in place, and returns notes. Each sample has several ids.

    Studies seldom come with their panels' gene lists. Where samples differ in panel, a gene then counts as being on
    one if any of that panel's samples has a call in it.
    """
    panel_of = _panel_of_samples(panels)
    rows_of = defaultdict(list)
    for row, ids in enumerate(samples):
        panel = next((panel_of[key] for key in map(loose_id, ids) if key in panel_of), panels.of_all_samples)
        covers_all = panel.casefold() in MISSING or _ALL_GENES.fullmatch(panel)
        rows_of["" if covers_all else panel].append(row)
    genes_of = _genes_of_panels(panels.definitions)
    untested_genes = np.zeros(len(genes), bool)
    undefined = []
    for panel, rows in rows_of.items():
        if not panel or (panel not in genes_of and len(rows_of) == 1):
            continue
        part = values[rows]
        if panel in genes_of:
            untested = np.array([gene not in genes_of[panel] for gene in genes], bool)
        else:
            untested = np.count_nonzero(np.abs(as_floats(part, np.float32)) > 0, axis=0) == 0
            undefined.append(panel)
        part[(part == 0) & untested] = MISSING_CALL if values.dtype == np.int8 else np.nan
        values[rows] = part
        untested_genes |= untested
    return {
        "genes that are missing for samples whose panel lacks them": [
            genes[index] for index in np.flatnonzero(untested_genes).tolist()
        ],
        "panels without a list under `gene_panels`, taken to cover the genes in which they have a call": undefined,
    }
