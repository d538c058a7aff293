"""Multidimensional feature selection (Mnich and Rudnicki 2020): a test of each feature, alone or beside any other."""

from dataclasses import dataclass

import numpy as np

from omicsworth.core.arrays import Array, FloatVector, IndexArray, Labels, RankMatrix
from omicsworth.selection.discretisation import MOST_LEVELS, default_range, discretise, draw_cuts
from omicsworth.selection.information import pair_gains, single_gains
from omicsworth.selection.null_fit import chi_squared_p, fit_null, fitted_p

FEWEST_CONTRASTS = 30
CUT = 0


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
        rng, n_real = np.random.default_rng(seed), ranks.shape[1]
        bins, n_levels = self._bins(ranks, rows, rng)
        # Columns with other numbers of bins have other null laws, so each family has its own contrasts and fit.
        family = np.where(self.own_levels & (n_levels <= MOST_LEVELS), n_levels, CUT)
        dimensions = min(self.dimensions, max(int(np.sum(n_levels > 1)), 1))
        fitted = [own for own in np.unique(family) if dimensions > 1 or (own == CUT and self.discretizations > 1)]
        sources = np.concatenate([family[:0], *(self._sources(np.flatnonzero(family == own), rng) for own in fitted)])
        shuffles = rng.permuted(
            np.broadcast_to(np.arange(len(rows), dtype=np.uint16), (len(sources), len(rows))), axis=1
        )
        family = np.concatenate([family, family[sources]])
        n_bins, gains = np.where(family == CUT, self.divisions + 1, family), np.zeros(len(family))
        for turn in range(self.discretizations):
            bins = self._bins(ranks, rows, rng)[0] if turn else bins
            pooled = np.concatenate([bins, np.take_along_axis(bins[sources], shuffles, axis=1)])
            if dimensions == 1:
                gains = np.maximum(gains, single_gains(pooled, n_bins, labels, self.pseudo_count))
            else:
                gains = np.maximum(gains, pair_gains(pooled, n_bins, labels, self.pseudo_count, n_real))
        p_values, is_contrast = np.ones(len(family)), np.arange(len(family)) >= n_real
        for own in np.unique(family[family != 1]):
            members = family == own
            degrees = (n_bins[members][0] - 1) * n_bins.max() ** (dimensions - 1)
            p_values[members] = chi_squared_p(gains[members], degrees)
            if own in fitted:
                linear = dimensions == 1 and self.divisions * self.discretizations < 12
                alpha = fit_null(p_values[members & is_contrast], linear).alpha
                p_values[members] = fitted_p(gains[members], degrees, alpha, linear)
        return gains[:n_real], np.where(n_levels > 1, p_values[:n_real], 1.0)

    def _bins(self, ranks: RankMatrix, rows: IndexArray, rng: np.random.Generator) -> tuple[Array, IndexArray]:
        spread = self.range
        if spread is None:
            spread = default_range(len(rows), self.dimensions, self.divisions) if self.discretizations > 1 else 0.0
        return discretise(
            ranks, rows, draw_cuts(len(rows), ranks.shape[1], self.divisions, spread, rng), self.own_levels
        )

    def _sources(self, members: IndexArray, rng: np.random.Generator) -> IndexArray:
        """The columns whose shuffled copies are the contrasts."""
        count = max(int(self.contrast_share * len(members)), FEWEST_CONTRASTS)
        return rng.choice(members, count, replace=count > len(members))
