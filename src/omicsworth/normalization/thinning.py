"""Thin deep libraries to the depth of a shallow training library.

Scaling alone is not enough for reads: a shallow library still shows by its zeros and its noise, and hundreds of
features add those up to a good predictor. Thinning makes the libraries alike, and a rare marker stays a rare marker.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, column_blocks
from omicsworth.core.records import Record
from omicsworth.core.seeds import derive_seed
from omicsworth.normalization import reads
from omicsworth.normalization.depth import Depth, Reader, weakest
from omicsworth.normalization.quantiles import Sorted
from omicsworth.normalization.survey import evenly_spaced

LONGEST_STEP = 5
"""In usual reads. A feature that is absent or far above this is switched on and off, and not rare."""


class Libraries(NamedTuple):
    factors: FloatVector
    read_sizes: FloatVector | None = None
    """What one read amounts to after scaling, if the libraries are thinned."""
    seeds: Array | None = None


class Thinning(Record):
    gauges: IndexArray
    """The features that show the size of a read. Raw counts need none."""
    seeding: IndexArray
    """A library's luck follows from its reads of these, so a patient gets the same score alone and among others."""
    weights: FloatVector
    """Per feature, the relative size of a read, which varies with length in TPM. It is 0 where nothing is thinned."""
    streams: IndexArray
    """Per feature, its place in the training assay."""
    common_size: float

    def libraries(self, read: Reader, factors: FloatVector) -> Libraries:
        one_read = _one_read(read, self.gauges, self.weights, len(factors))
        n_reads = np.rint(np.nan_to_num(reads.positives(read(self.seeding)) / one_read[:, None]))
        seeds = np.array([derive_seed(row.tobytes().hex()) for row in n_reads], np.uint64)
        return Libraries(factors=factors, read_sizes=one_read / factors, seeds=seeds)

    def apply(self, scaled: FloatMatrix, features: IndexArray, libraries: Libraries) -> None:
        """In place."""
        # Jobs that thin nothing need not wait for Numba.
        from omicsworth.normalization.dropping import drop_reads

        assert libraries.read_sizes is not None
        assert libraries.seeds is not None
        streams = self.streams[features].astype(np.uint64)
        drop_reads(scaled, libraries.read_sizes, libraries.seeds, self.weights[features], streams, self.common_size)

    def only(self, features: IndexArray) -> "Thinning":
        """For an assay that is cut down to `features`, which include the gauges and the depth's reference."""
        return replace(
            self,
            gauges=features.searchsorted(self.gauges),
            seeding=features.searchsorted(self.seeding),
            weights=self.weights[features],
            streams=self.streams[features],
        )


def _one_read(read: Reader, gauges: IndexArray, weights: FloatVector, n_rows: int) -> FloatVector:
    return reads.one_read(read(gauges) / weights[gauges]) if len(gauges) else np.ones(n_rows)


def _weights_by_length(read: Reader, gauges: IndexArray, n_features: int) -> FloatVector:
    """Only a feature that is often zero shows what its own reads amount to, so the others are not thinned."""
    gauged = read(gauges)
    first_weights = Sorted(reads.positives(gauged)).quantile(reads.SINGLE_READS)
    one_read = reads.one_read(gauged / first_weights)
    weights = np.zeros(n_features)
    for block in column_blocks(8 * len(gauged), n_features):
        amounts = read(np.arange(block.start, block.stop)) / one_read[:, None]
        lowest = Sorted(reads.positives(amounts)).quantile(reads.SINGLE_READS)
        is_rare = np.mean(amounts == 0, axis=0) >= reads.OFTEN_ZERO
        weights[block] = np.where(is_rare, np.nan_to_num(lowest), 0)
    weights[gauges] = first_weights
    return np.minimum(weights, LONGEST_STEP * np.median(weights[weights > 0]))


def fit_thinning(read: Reader, depth: Depth, factors: FloatVector, is_sequenced: bool) -> Thinning | None:
    """None if the amounts are not reads."""
    n_features = len(depth.follows)
    sampled = evenly_spaced(np.arange(n_features))
    sample = read(sampled)
    gauges = sampled[reads.gauge_features(sample)]
    weights: FloatVector = np.ones(n_features)
    if reads.are_counts(sample):
        gauges = gauges[:0]
    elif not reads.show_steps(sample):
        if not (is_sequenced and reads.are_zeros_from_rarity(sample)):
            return None
        weights = _weights_by_length(read, gauges, n_features)
    depths = factors / _one_read(read, gauges, weights, len(factors))
    is_thinned = depth.follows.copy()
    is_thinned[gauges] = True
    return Thinning(
        gauges=gauges,
        seeding=evenly_spaced(depth.reference),
        weights=np.where(is_thinned, weights, 0),
        streams=np.arange(n_features, dtype=np.int32),
        common_size=1 / weakest(depths),
    )
