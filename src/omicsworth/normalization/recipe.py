"""Which preprocessing an assay gets, from its kind, its training values and what the study asks for."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from omicsworth.errors import InputError
from omicsworth.normalization.survey import Survey, are_whole, base_of_logged_counts, is_skewed, zeros_stand_apart
from omicsworth.study.settings import Recipe

INTENSITY_KINDS = ("protein", "metabolite")
ABUNDANCE_KINDS = ("expression", "mirna", "microbiome", *INTENSITY_KINDS)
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
    """The base of values that are logs of counts. They are turned back into counts first."""
    depth: Literal["median", "total"] | None = None
    zero_is_gap: bool = False
    mark_gaps: bool = False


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
        clip=0 if are_calls else recipe.clip,
        log=_chosen(recipe.log, found.scale == "linear" and recipe.kind in ABUNDANCE_KINDS),
    )
    if recipe.adapt and recipe.kind in AMOUNT_KINDS and not are_calls:
        plain = _adapted(plain, recipe, found)
    return replace(plain, depth=_depth(plain, recipe, found))


def _adapted(plain: Steps, recipe: Recipe, found: Survey) -> Steps:
    skewed = is_skewed(found.sample)
    scale = found.scale
    count_base = None
    if scale == "bounded":
        count_base = base_of_logged_counts(found.sample) if recipe.log is None else None
        if count_base or skewed or are_whole(found.sample) or recipe.kind == "microbiome":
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
        zero_is_gap=zero_is_gap,
        mark_gaps=recipe.impute is None,
    )


def _depth(steps: Steps, recipe: Recipe, found: Survey) -> Literal["median", "total"] | None:
    if recipe.depth and steps.scale != "linear":
        raise InputError("`depth` is on, but the values are not counts or raw intensities: remove `depth`.")
    is_composition = recipe.kind == "microbiome"
    is_wide = np.sum(found.maxima > 0) >= (FEWEST_TAXA if is_composition else FEWEST_FOR_DEPTH)
    is_usual = recipe.adapt and recipe.kind in ABUNDANCE_KINDS and steps.scale == "linear" and bool(is_wide)
    if not _chosen(recipe.depth, is_usual):
        return None
    return "total" if is_composition else "median"
