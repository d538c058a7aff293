"""Which preprocessing an assay gets, from its kind, its training values and what the study asks for."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from omicsworth.core.arrays import Mask
from omicsworth.errors import InputError
from omicsworth.normalization.reads import base_of_logged_reads, show_steps, value_for_no_reads
from omicsworth.normalization.survey import (
    Survey,
    are_whole,
    base_of_logged_counts,
    differ_in_level,
    is_skewed,
    share_one_range,
    zeros_stand_apart,
)
from omicsworth.readers.assay import AssayIndex
from omicsworth.study.settings import Recipe

INTENSITY_KINDS = ("protein", "metabolite")
SEQUENCED_KINDS = ("expression", "mirna", "microbiome")
ABUNDANCE_KINDS = (*SEQUENCED_KINDS, *INTENSITY_KINDS)
AMOUNT_KINDS = (*ABUNDANCE_KINDS, "other")
"""The kinds that may hold amounts, which have a long upper tail and a limit of detection."""
FILTERED_KINDS = ("expression", "mirna")
BATCH_FREE_KINDS = ("copy_number", "mutation", "genotype")
FEWEST_FOR_DEPTH = 50
"""In a smaller panel all features may rise together for a biological reason, and scaling would take that away."""
FEWEST_TAXA = 10


@dataclass(frozen=True)
class Steps:
    scale: str
    median: bool
    filter: bool
    combat: bool
    clip: float
    log: bool = False
    """Take log2(x + 1)."""
    straighten: bool = False
    """Take a log whose offset is fitted to each feature."""
    count_base: float | None = None
    """The base of values that are logs of reads. They are turned back into reads first."""
    no_reads: float = 0.0
    """What the file has where there was no read: 0, a pseudo-count or its log."""
    is_sequenced: bool = False
    thin: bool = True
    depth: Literal["median", "total"] | None = None
    zero_is_gap: bool = False
    mark_gaps: bool = False


def fewest_for_library(kind: str) -> int:
    return FEWEST_TAXA if kind == "microbiome" else FEWEST_FOR_DEPTH


def measured_rows(assay: AssayIndex, kind: str, zero_is_a_result: bool) -> Mask:
    """A library in which nothing at all was found has failed. In a small panel or in calls, that is a result."""
    has_values = assay.missing_shares < 1
    is_library = kind in ABUNDANCE_KINDS and len(assay.features) >= fewest_for_library(kind)
    return has_values & ~assay.is_blank if is_library and not zero_is_a_result else has_values


def _chosen(asked: bool | None, usual: bool) -> bool:
    return usual if asked is None else asked


def choose_steps(recipe: Recipe, found: Survey) -> Steps:
    if recipe.log and found.scale == "centred":
        raise InputError("`log` is on, but many values are negative. They look centred already: remove `log`.")
    are_calls = found.scale == "calls"
    is_filterable = recipe.kind in FILTERED_KINDS and found.scale in ("linear", "bounded")
    usual_fill = "median" if are_calls or recipe.kind == "copy_number" else "mean"
    plain = Steps(
        scale=found.scale,
        median=(recipe.impute or usual_fill) == "median",
        filter=is_filterable if recipe.filter == "intensities" else bool(recipe.filter),
        combat=_chosen(recipe.combat, not are_calls and recipe.kind not in BATCH_FREE_KINDS),
        thin=recipe.thin,
        clip=0 if are_calls else recipe.clip,
        log=_chosen(recipe.log, found.scale == "linear" and recipe.kind in ABUNDANCE_KINDS),
    )
    if recipe.adapt and recipe.kind in AMOUNT_KINDS and not are_calls:
        plain = _adapted(plain, recipe, found)
    return replace(plain, depth=_depth(plain, recipe, found))


def _coding_of_reads(recipe: Recipe, found: Survey) -> tuple[float | None, float]:
    """The base of the logs, if the values are logs of reads, and the value that stands for no reads."""
    if found.scale == "bounded" and (base := base_of_logged_counts(found.sample)):
        return base, 0.0
    no_reads = value_for_no_reads(found.sample)
    if no_reads is None or recipe.kind not in SEQUENCED_KINDS or share_one_range(found):
        return None, 0.0
    if base := base_of_logged_reads(found.sample, no_reads):
        return base, no_reads
    has_pseudo_count = no_reads > 0 and show_steps(found.sample - no_reads)
    return None, no_reads if has_pseudo_count else 0.0


def _has_libraries(steps: Steps, recipe: Recipe, found: Survey) -> bool:
    """Large values alone do not make amounts: logs may have an offset, and features may have been rescaled."""
    if recipe.kind not in ABUNDANCE_KINDS or steps.scale != "linear" or share_one_range(found):
        return False
    if np.sum(found.maxima > 0) < fewest_for_library(recipe.kind):
        return False
    are_reads = bool(steps.count_base) or recipe.kind == "microbiome" or are_whole(found.sample)
    return are_reads or differ_in_level(found.sample) or is_skewed(found.sample)


def _adapted(plain: Steps, recipe: Recipe, found: Survey) -> Steps:
    skewed = is_skewed(found.sample)
    scale = found.scale
    count_base, no_reads = _coding_of_reads(recipe, found) if recipe.log is None else (None, 0.0)
    if count_base or (scale == "bounded" and (skewed or are_whole(found.sample) or recipe.kind == "microbiome")):
        scale = "linear"
    if scale == "linear":
        # Spectral counts have true zeros, as reads do.
        are_counts = count_base is not None or (are_whole(found.sample) and np.any(found.sample == 1))
        zero_is_gap = recipe.kind in INTENSITY_KINDS and not are_counts
    else:
        zero_is_gap = scale == "bounded" and zeros_stand_apart(found.sample)
    return replace(
        plain,
        scale=scale,
        log=bool(recipe.log),
        straighten=recipe.log is None and (skewed or scale == "linear"),
        count_base=count_base,
        no_reads=no_reads,
        is_sequenced=recipe.kind in SEQUENCED_KINDS,
        zero_is_gap=zero_is_gap,
        mark_gaps=recipe.impute is None,
    )


def _depth(steps: Steps, recipe: Recipe, found: Survey) -> Literal["median", "total"] | None:
    if recipe.depth and steps.scale != "linear":
        raise InputError("`depth` is on, but the values are not counts or raw intensities: remove `depth`.")
    if not _chosen(recipe.depth, recipe.adapt and _has_libraries(steps, recipe, found)):
        return None
    return "total" if recipe.kind == "microbiome" else "median"
