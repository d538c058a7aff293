"""What an assay's cells mean, which depends on its kind: a blank is a gap in one table and wild type in another."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omicsworth.core.arrays import MISSING_CALL, Array, FloatMatrix, FloatVector, IndexArray, column_blocks
from omicsworth.readers.cells import parse_numbers
from omicsworth.readers.grid import Converted
from omicsworth.study.sources import ModalitySource

SILENT = frozenset({"silent", "intron", "3'utr", "5'utr", "3'flank", "5'flank", "igr", "rna"})
"""The classes of a MAF that leave the protein as it is."""
_SILENT_TERM = re.compile(
    r"synonymous(.snv|_variant)?|intronic|(intron|intergenic|[35]_prime_utr|(up|down)stream_gene)_variant"
)
_WILD_TYPE = re.compile(
    r"wt|wild.?type|false|no|n|none|neg(ative)?|-|absent|normal|(un|non|not|no).?(mut|alter)\w*|ref"
)
_NOT_TESTED = re.compile(
    r"ns|np|nt|nd|n\.d\.|no.?(data|call|coverage)|not.(sequenced|profiled|tested|done|covered|assessed)|untested|"
    r"fail(ed)?|indeterminate"
)
_MUTATED = re.compile(
    r"mut(ant|ated|ation)?|mt|true|yes|y|pos(itive)?|\+|present|altered|het\w*|hom(o\w*)?|snv|snp|indel|ins|del|amp|"
    r"(missense|nonsense|nonstop|frame.?shift|in.?frame|splic|truncat|stop|start|translation.start|multi.?hit|fusion|"
    r"non.?synonymous|non.?frameshift|deletion|insertion|amplification|protein_altering|de_novo_start|targeted_region).*|"
    r"[pcg]\.\S+.*|([a-z]+|\*|-)\d+[a-z*_?=].*|\d+_\d+\S+.*"
)
_GENOTYPE = re.compile(r"(\d+|\.)([/|](\d+|\.))*")
_KINDS_WITH_TRUTH_VALUES = ("genotype", "copy_number", "microbiome", "imaging", "other")
_UNDECLARED = ("na", "nan")

# Whether a mutation table writes wild type as a blank shows only once it is read. Until then, these stand in.
BLANK_MARK = -127
NA_MARK = -126
SILENT_MARK = -125


def _allele_count(word: str) -> float | None:
    """How many alleles of a call such as 0/1:42 are not the reference. NaN if one is unknown."""
    call = word.partition(":")[0]
    if not _GENOTYPE.fullmatch(call):
        return None
    alleles = re.split("[/|]", call)
    return np.nan if "." in alleles else float(sum(allele != "0" for allele in alleles))


def _mutation_status(word: str) -> float | None:
    if (count := _allele_count(word)) is not None:
        return float(np.sign(count))
    if _WILD_TYPE.fullmatch(word):
        return 0
    if _NOT_TESTED.fullmatch(word):
        return np.nan
    variants = [part.strip() for part in re.split("[;,&|]", word) if part.strip()]
    changing = [variant for variant in variants if variant not in SILENT and not _SILENT_TERM.fullmatch(variant)]
    if variants and not changing:
        return SILENT_MARK
    return 1 if any(map(_MUTATED.fullmatch, changing)) else None


class Cells(NamedTuple):
    values: FloatMatrix
    text_positions: IndexArray
    """Where in `values`, flattened, the cells are that have no meaning."""


class Meaning:
    """Turns an assay's cells into numbers. `has_genotypes` says that they are the calls of a VCF."""

    def __init__(self, source: ModalitySource, has_genotypes: bool = False) -> None:
        self._kind = source.kind
        self._has_genotypes = has_genotypes or source.kind == "genotype"
        self._is_undecided = source.kind == "mutation" and source.zero is None
        self._words = {"-inf": -np.inf, "-infinity": -np.inf, "−inf": -np.inf}
        if source.kind in _KINDS_WITH_TRUTH_VALUES:
            self._words |= {"true": 1, "false": 0}
        if self._is_undecided:
            self._words |= {"": BLANK_MARK} | dict.fromkeys(_UNDECLARED, NA_MARK)
        if source.kind == "microbiome" and source.zero is None:
            self._words[""] = 0
        self._words |= {word.strip().lower(): 0 for word in source.zero or []}
        self._words |= {word.strip().lower(): np.nan for word in source.missing or []}
        self.blank = self._words.get("", np.nan)
        """The value of an empty cell, and of a feature that is not listed for a sample."""

    def _of_word(self, word: str) -> float | None:
        """None leaves the word to the usual reading, as a number, a missing value or text."""
        if word in self._words:
            return self._words[word]
        if self._kind == "mutation":
            return _mutation_status(word)
        return _allele_count(word) if self._has_genotypes else None

    def _of_text(self, cells: pa.Array, mark: str) -> tuple[FloatVector, Array]:
        if self._has_genotypes or self._kind == "mutation":
            # What follows a call, such as its depth, would make nearly every cell distinct.
            cells = pc.replace_substring_regex(cells, r"^([\d./|]+):.*", r"\1:")
        encoded = pc.dictionary_encode(cells)
        words = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary))
        values, is_text = parse_numbers(words, mark)
        not_numbers = np.flatnonzero(np.isnan(values))
        for index, word in zip(not_numbers.tolist(), words.take(not_numbers).to_pylist(), strict=True):
            if (value := self._of_word(word)) is not None:
                values[index] = value
                is_text[index] = False
        values[np.isfinite(values) & (np.abs(values) > np.finfo(np.float32).max)] = np.nan
        which = encoded.indices.to_numpy()
        return values[which], is_text[which]

    def of(self, converted: Converted, mark: str) -> Cells:
        values, positions, cells = converted
        if not np.isnan(self.blank):
            values[np.isnan(values)] = self.blank
        if not len(positions):
            return Cells(values, positions)
        others, is_text = self._of_text(cells, mark)
        values.flat[positions] = others
        return Cells(values, positions[is_text])

    def settle(self, values: Array) -> list[str] | None:
        """Gives the marks in a whole mutation table their values, in place. Returns the cells found to mean 0.

        A table that never says "wild type" says it with blanks or, if it has none, with NA.
        """
        if self._kind != "mutation":
            return None
        parts = [values[:, block] for block in column_blocks(*values.shape)]
        gap = MISSING_CALL if values.dtype == np.int8 else np.nan
        zero: list[str] = []
        if self._is_undecided and not any((part == 0).any() for part in parts):
            has_blanks = any((part == BLANK_MARK).any() for part in parts)
            zero = [""] if has_blanks else ["", *_UNDECLARED]
        for part in parts:
            part[part == SILENT_MARK] = 0
            part[part == BLANK_MARK] = 0 if "" in zero else gap
            part[part == NA_MARK] = 0 if "na" in zero else gap
        return zero if self._is_undecided else None
