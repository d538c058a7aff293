"""Look in an assay for a feature that is the outcome in disguise, and for technical traces of the outcome."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import bdtr, ndtr

from omicsworth.cohort.audit import LEVEL, separation
from omicsworth.cohort.findings import Finding
from omicsworth.cohort.sample_levels import SampleLevels
from omicsworth.cohort.task_data import TaskData
from omicsworth.cohort.task_inputs import Measured
from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, column_blocks
from omicsworth.core.ranks import dense_ranks
from omicsworth.errors import listing
from omicsworth.normalization.omics import Reading
from omicsworth.normalization.recipe import ABUNDANCE_KINDS, choose_steps
from omicsworth.normalization.survey import evenly_spaced, survey
from omicsworth.study.settings import Recipe

FEATURE_AUC = 0.95
GAP_AUC = 0.8
CANDIDATES = 50
"""The features that are most correlated with the outcome get an exact AUC."""
FEWEST_FOR_TOTAL = 5
MOVING_TOGETHER = 0.7
"""The share of log-scale features that must move one way for a shift of the whole sample."""


def _correlations(columns: Array, strata: Array) -> FloatVector:
    centred = columns - columns.mean(axis=0, dtype=np.float32)
    deviations = (strata - strata.mean()).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred) * (deviations @ deviations))
    return deviations @ centred / np.where(lengths > 0, lengths, np.inf)


def _rank_correlations(values: FloatMatrix, strata: Array) -> FloatVector:
    return _correlations(dense_ranks(np.where(np.isnan(values), _known_means(values), values)), strata)


def _known_means(values: FloatMatrix) -> FloatVector:
    is_known = np.isfinite(values)
    return np.where(is_known, values, 0).sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)


def _strongest(correlations: FloatVector) -> IndexArray:
    return np.argsort(-np.abs(correlations), kind="stable")[:CANDIDATES]


class AssayAudit:
    def __init__(self, name: str, assay: Measured, task: TaskData, recipe: Recipe) -> None:
        self._name = name
        self._assay = assay
        self._rows = task.rows[name]
        self._outcome = task.outcome
        self._is_abundance = recipe.kind in ABUNDANCE_KINDS
        self._steps = choose_steps(recipe, survey(assay.values, self._rows))
        self._reading = Reading.of(self._steps)
        n_features = assay.values.shape[1]
        self._features = np.arange(n_features)
        self._of_values = np.empty(n_features)
        self._of_gaps = np.empty(n_features)
        self._totals = np.zeros(len(self._rows))
        self._n_detected = np.zeros(len(self._rows))
        self._blocks = column_blocks(len(self._rows), n_features)
        for block in self._blocks:
            self._scan(block)

    def _read(self, features: IndexArray) -> FloatMatrix:
        return self._reading.unscaled(self._assay.values, self._rows, features)

    def _scan(self, block: slice) -> None:
        values = self._read(self._features[block])
        is_gap = ~np.isfinite(values)
        known = np.where(is_gap, 0, values)
        self._of_values[block] = _rank_correlations(values, self._outcome.strata)
        self._of_gaps[block] = _correlations(is_gap, self._outcome.strata)
        if self._steps.scale == "linear":
            self._totals += known.sum(axis=1)
            self._n_detected += (known != 0).sum(axis=1)
            return
        self._n_detected += (~is_gap).sum(axis=1)
        if self._steps.scale == "calls":
            # A loss and a gain both add to a burden.
            self._totals += np.abs(known).sum(axis=1)
        else:
            self._totals += np.where(is_gap, 0, values - _known_means(values)).sum(axis=1)

    def _p_value(self, auc: float, values: FloatVector) -> float:
        error = np.sqrt(self._outcome.take(~np.isnan(values)).expected_variance(0.5))
        return float(2 * ndtr((0.5 - auc) / error))

    def _separating(self, features: IndexArray, scores: FloatMatrix, least_auc: float) -> dict[str, float]:
        """The features whose scores reach `least_auc` by more than chance among so many, from the best."""
        found = {}
        for feature, values in zip(features.tolist(), scores.T, strict=True):
            auc = separation(values, self._outcome)
            if auc >= least_auc and self._p_value(auc, values) < LEVEL / len(self._features):
                found[self._assay.features[feature]] = auc
        return _from_the_best(found)

    def _separating_by_gaps(self) -> dict[str, float]:
        candidates = _strongest(self._of_gaps)
        return self._separating(candidates, np.isfinite(self._read(candidates)).astype(float), GAP_AUC)

    def _separating_by_value(self, is_total_tied: bool) -> dict[str, float]:
        candidates = _strongest(self._of_values)
        if self._steps.scale == "calls" or not (is_total_tied or self._steps.depth):
            return self._separating(candidates, self._read(candidates), FEATURE_AUC)
        levels = SampleLevels(self._read(evenly_spaced(self._features)), is_linear=self._steps.scale == "linear")
        blocks = (levels.removed_from(self._read(self._features[block])) for block in self._blocks)
        of_levelled = np.concatenate([_rank_correlations(block, self._outcome.strata) for block in blocks])
        candidates = np.union1d(candidates, _strongest(of_levelled))
        values = self._read(candidates)
        as_read = self._separating(candidates, values, FEATURE_AUC)
        levelled = self._separating(candidates, levels.removed_from(values), FEATURE_AUC)
        if not is_total_tied:
            return _from_the_best(levelled | as_read)
        # As read, any steady gene follows the total. Once levelled, any constant does. Neither is to blame.
        return {feature: auc for feature, auc in as_read.items() if feature in levelled}

    def findings(self) -> Iterator[Finding]:
        name = self._name
        of_total = self._total_finding()
        if found := self._separating_by_value(is_total_tied=of_total is not None):
            best, *others = found
            yield Finding(
                fact=f'In {name}, "{best}" alone gives an AUC of {found[best]:.2f}.',
                advice=_also(others, FEATURE_AUC) + "If the outcome was defined by such a feature, or is among the "
                "features, list it in the modality's `exclude_columns`.",
                modality=name,
            )
        if found := self._separating_by_gaps():
            best, *others = found
            yield Finding(
                fact=f'In {name}, whether "{best}" is missing alone gives an AUC of {found[best]:.2f}.',
                advice=_also(others, GAP_AUC) + "That is biology if it was below detection, and an artefact if it "
                "was measured for one group only. In that case, list it in the modality's `exclude_columns`.",
                modality=name,
            )
        yield from filter(None, [of_total, self._detection_finding()])

    def _has_meaningful_total(self) -> bool:
        if len(self._features) < FEWEST_FOR_TOTAL:
            return False
        if self._steps.scale in ("linear", "calls"):
            # Totals that were made equal differ by rounding alone.
            return bool(np.ptp(self._totals) > 0.01 * self._totals.mean())
        n_rising = np.sum(self._of_values > 0)
        n_falling = np.sum(self._of_values < 0)
        n_moving = n_rising + n_falling
        if max(n_rising, n_falling) <= MOVING_TOGETHER * n_moving:
            return False
        sign_test_p = 2 * bdtr(min(n_rising, n_falling), n_moving, 0.5)
        return bool(sign_test_p < LEVEL)

    def _total_finding(self) -> Finding | None:
        if not self._has_meaningful_total():
            return None
        subject = f"Each patient's total of {self._name}"
        if self._is_abundance:
            return self._tied(self._totals, subject, self._depth_advice())
        if self._steps.scale == "calls":
            causes = "biology, such as a burden of alterations, or differences in coverage, purity or calling"
        else:
            causes = "biology, such as a global change, or differences in how the samples were handled"
        advice = f"That may be {causes}. Either way, a model can learn the total in place of any particular feature."
        return self._tied(self._totals, subject, advice)

    def _detection_finding(self) -> Finding | None:
        if len(self._features) < FEWEST_FOR_TOTAL:
            return None
        found_as = "detected" if self._is_abundance or self._steps.scale == "linear" else "measured"
        advice = self._depth_advice() if self._is_abundance else "A model can learn that in place of biology."
        return self._tied(self._n_detected, f"How many features of {self._name} were {found_as} in a patient", advice)

    def _depth_advice(self) -> str:
        if self._steps.depth:
            return "Libraries were scaled for depth, but the groups may have been handled differently in other ways."
        return (
            "This assay was not scaled for depth or loading. Unless its features move together for a biological "
            "reason, a model can learn that in place of biology."
        )

    def _tied(self, values: FloatVector, subject: str, advice: str) -> Finding | None:
        auc = separation(values, self._outcome)
        p_value = self._p_value(auc, values)
        if p_value >= LEVEL:
            return None
        fact = f"{subject} is tied to the outcome (AUC {auc:.2f}, p = {p_value:.1g})."
        return Finding(fact=fact, advice=advice, modality=self._name)


def _from_the_best(aucs: dict[str, float]) -> dict[str, float]:
    return dict(sorted(aucs.items(), key=lambda pair: -pair[1]))


def _also(others: Sequence[str], least_auc: float) -> str:
    return f"An AUC of {least_auc:g} is also reached by {listing(others)}. " if others else ""
