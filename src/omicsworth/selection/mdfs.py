"""Multidimensional feature selection (Mnich and Rudnicki 2020): a test of each feature, alone or beside any other."""

from dataclasses import dataclass

import numpy as np

from omicsworth.core.arrays import Array, FloatVector, IndexArray, Labels, RankMatrix
from omicsworth.selection.discretisation import MOST_LEVELS, default_range, discretise, draw_cuts
from omicsworth.selection.information import pair_gains, single_gains
from omicsworth.selection.null_fit import chi_squared_p, fit_null, fitted_p

FEWEST_CONTRASTS = 30
CUT = 0
"""The family of the columns that are cut at quantiles. Any other column's family is its number of values."""


@dataclass(frozen=True)
class MdfsTest:
    """`range` None means equal bins for one discretisation, and the widest safe spread for several."""

    dimensions: int = 1
    divisions: int = 1
    discretizations: int = 1
    range: float | None = None
    pseudo_count: float = 0.25
    contrast_share: float = 0.1
    own_levels: bool = True

    def __post_init__(self) -> None:
        if self.dimensions not in (1, 2) or not 1 <= self.divisions <= 15 or self.discretizations < 1:
            raise ValueError("MDFS takes 1 or 2 dimensions, 1 to 15 divisions and at least one discretization.")
        if self.range == 0 and self.discretizations > 1:
            raise ValueError("With range 0 all discretizations are the same. Use one, or a range above 0.")
        if self.pseudo_count <= 0 or not 0 <= (self.range or 0) <= 1:
            raise ValueError("MDFS needs a positive pseudo-count and a range from 0 to 1.")

    def run(self, ranks: RankMatrix, rows: IndexArray, labels: Labels, seed: int) -> tuple[FloatVector, FloatVector]:
        """Each column's gain and p-value."""
        rng = np.random.default_rng(seed)
        n_real = ranks.shape[1]
        bins, n_levels = self._bins(ranks, rows, rng)
        dimensions = self.dimensions if np.sum(n_levels > 1) > 1 else 1
        # Columns with other numbers of bins have other null laws, so each family has its own contrasts and fit.
        families = np.where(self.own_levels & (n_levels <= MOST_LEVELS), n_levels, CUT)
        sources = self._sources(families, dimensions, rng)
        unshuffled = np.broadcast_to(np.arange(len(rows), dtype=np.uint16), (len(sources), len(rows)))
        shuffles = rng.permuted(unshuffled, axis=1)

        families = np.concatenate([families, families[sources]])
        n_bins = np.where(families == CUT, self.divisions + 1, families)
        gains = np.zeros(len(families))
        for turn in range(self.discretizations):
            if turn > 0:
                bins, _ = self._bins(ranks, rows, rng)
            pooled = np.concatenate([bins, np.take_along_axis(bins[sources], shuffles, axis=1)])
            if dimensions == 1:
                gains = np.maximum(gains, single_gains(pooled, n_bins, labels, self.pseudo_count))
            else:
                gains = np.maximum(gains, pair_gains(pooled, n_bins, labels, self.pseudo_count, n_real))
        p_values = self._p_values(gains, families, n_bins, dimensions, n_real)
        return gains[:n_real], np.where(n_levels > 1, p_values[:n_real], 1.0)

    def _needs_contrasts(self, family: int, dimensions: int) -> bool:
        """A gain that is the largest of several, over partners or over cuts, does not follow χ²."""
        return dimensions > 1 or (family == CUT and self.discretizations > 1)

    def _p_values(
        self, gains: FloatVector, families: IndexArray, n_bins: IndexArray, dimensions: int, n_real: int
    ) -> FloatVector:
        """Columns from `n_real` on are the contrasts."""
        p_values = np.ones(len(families))
        is_contrast = np.arange(len(families)) >= n_real
        linear = dimensions == 1 and self.divisions * self.discretizations < 12
        for family in np.unique(families[families != 1]):
            members = families == family
            degrees = (n_bins[members][0] - 1) * n_bins.max() ** (dimensions - 1)
            p_values[members] = chi_squared_p(gains[members], degrees)
            if self._needs_contrasts(family, dimensions):
                alpha = fit_null(p_values[members & is_contrast], linear).alpha
                p_values[members] = fitted_p(gains[members], degrees, alpha, linear)
        return p_values

    def _bins(self, ranks: RankMatrix, rows: IndexArray, rng: np.random.Generator) -> tuple[Array, IndexArray]:
        spread = self.range
        if spread is None:
            spread = default_range(len(rows), self.dimensions, self.divisions) if self.discretizations > 1 else 0.0
        cuts = draw_cuts(len(rows), ranks.shape[1], self.divisions, spread, rng)
        return discretise(ranks, rows, cuts, self.own_levels)

    def _sources(self, families: IndexArray, dimensions: int, rng: np.random.Generator) -> IndexArray:
        """The columns whose shuffled copies are the contrasts."""
        sources = [np.empty(0, np.intp)]
        for family in np.unique(families):
            if self._needs_contrasts(family, dimensions):
                members = np.flatnonzero(families == family)
                count = max(int(self.contrast_share * len(members)), FEWEST_CONTRASTS)
                sources.append(rng.choice(members, count, replace=count > len(members)))
        return np.concatenate(sources)
