"""Look in an assay for a feature that is the outcome in disguise, and for technical traces of the outcome."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr

from omicsworth.cohort.audit import LEVEL, separation
from omicsworth.cohort.findings import Finding
from omicsworth.cohort.task_data import TaskData
from omicsworth.cohort.task_inputs import Measured
from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, column_blocks
from omicsworth.core.ranks import dense_ranks
from omicsworth.errors import listing
from omicsworth.normalization.omics import Reading
from omicsworth.normalization.recipe import ABUNDANCE_KINDS, FEWEST_FOR_DEPTH, choose_steps
from omicsworth.normalization.survey import survey
from omicsworth.study.settings import Recipe

FEATURE_AUC = 0.95
GAP_AUC = 0.8
CANDIDATES = 50
"""The features that are most correlated with the outcome get an exact AUC."""
FEWEST_FOR_TOTAL = 5
MOVING_TOGETHER = 0.8
"""The share of log-scale features that must move one way for a shift of the whole sample."""


def _correlations(columns: Array, strata: Array) -> FloatVector:
    centred = columns - columns.mean(axis=0, dtype=np.float32)
    deviations = (strata - strata.mean()).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred) * (deviations @ deviations))
    return deviations @ centred / np.where(lengths > 0, lengths, np.inf)


class AssayAudit:
    def __init__(self, name: str, assay: Measured, task: TaskData, recipe: Recipe) -> None:
        self._name = name
        self._assay = assay
        self._rows = task.rows[name]
        self._outcome = task.outcome
        self._is_abundance = recipe.kind in ABUNDANCE_KINDS
        self._steps = choose_steps(recipe, survey(assay.values, self._rows))
        self._reading = Reading(count_base=self._steps.count_base, zero_is_gap=self._steps.zero_is_gap)
        n_features = assay.values.shape[1]
        self._of_values = np.empty(n_features)
        self._of_gaps = np.empty(n_features)
        self._totals = np.zeros(len(self._rows))
        self._n_detected = np.zeros(len(self._rows))
        for block in column_blocks(len(self._rows), n_features):
            self._scan(block)

    def _read(self, features: Sequence[int] | range) -> FloatMatrix:
        return self._reading.unscaled(self._assay.values, self._rows, np.array(features))

    def _scan(self, block: slice) -> None:
        values = self._read(range(block.start, block.stop))
        is_gap = ~np.isfinite(values)
        known = np.where(is_gap, 0, values)
        means = known.sum(axis=0) / np.maximum(len(values) - is_gap.sum(axis=0), 1)
        filled = np.where(np.isnan(values), means, values)
        self._of_values[block] = _correlations(dense_ranks(filled), self._outcome.strata)
        self._of_gaps[block] = _correlations(is_gap, self._outcome.strata)
        if self._steps.scale == "linear":
            self._totals += known.sum(axis=1)
            self._n_detected += (known != 0).sum(axis=1)
        else:
            self._totals += np.where(is_gap, 0, values - means).sum(axis=1)
            self._n_detected += (~is_gap).sum(axis=1)

    def _p_value(self, auc: float, values: FloatVector) -> float:
        error = np.sqrt(self._outcome.take(~np.isnan(values)).expected_variance(0.5))
        return float(2 * ndtr((0.5 - auc) / error))

    def _separating(self, correlations: FloatVector, by_gaps: bool, least_auc: float) -> dict[str, float]:
        """The features that reach `least_auc` by more than chance among so many, from the best."""
        candidates = np.argsort(-np.abs(correlations), kind="stable")[:CANDIDATES].tolist()
        found = {}
        for feature, values in zip(candidates, self._read(candidates).T, strict=True):
            scores = np.isfinite(values).astype(float) if by_gaps else values
            auc = separation(scores, self._outcome)
            if auc >= least_auc and self._p_value(auc, scores) < LEVEL / len(correlations):
                found[self._assay.features[feature]] = auc
        return dict(sorted(found.items(), key=lambda pair: -pair[1]))

    def findings(self) -> Iterator[Finding]:
        name = self._name
        if found := self._separating(self._of_values, by_gaps=False, least_auc=FEATURE_AUC):
            best, *others = found
            yield Finding(
                fact=f'In {name}, "{best}" alone gives an AUC of {found[best]:.2f}.',
                advice=_also(others, FEATURE_AUC) + "If the outcome was defined by such a feature, or is among the "
                "features, list it in the modality's `exclude_columns`.",
                modality=name,
            )
        if found := self._separating(self._of_gaps, by_gaps=True, least_auc=GAP_AUC):
            best, *others = found
            yield Finding(
                fact=f'In {name}, whether "{best}" is missing alone gives an AUC of {found[best]:.2f}.',
                advice=_also(others, GAP_AUC) + "That is biology if it was below detection, and an artefact if it "
                "was measured for one group only. In that case, list it in the modality's `exclude_columns`.",
                modality=name,
            )
        if self._has_meaningful_total():
            yield from self._tied(self._totals, f"Each patient's total of {name}")
        if len(self._of_values) >= FEWEST_FOR_TOTAL:
            found_as = "detected" if self._is_abundance else "measured"
            yield from self._tied(self._n_detected, f"How many features of {name} were {found_as} in a patient")

    def _has_meaningful_total(self) -> bool:
        if not self._is_abundance or self._steps.scale == "calls":
            return False
        if self._steps.scale == "linear":
            # Totals that were made equal differ by rounding alone.
            return len(self._of_values) >= FEWEST_FOR_TOTAL and np.ptp(self._totals) > 0.01 * self._totals.mean()
        moving = self._of_values[self._of_values != 0]
        return len(moving) >= FEWEST_FOR_DEPTH and max(np.mean(moving > 0), np.mean(moving < 0)) >= MOVING_TOGETHER

    def _tied(self, values: FloatVector, subject: str) -> Iterator[Finding]:
        auc = separation(values, self._outcome)
        p_value = self._p_value(auc, values)
        if p_value >= LEVEL:
            return
        if not self._is_abundance:
            advice = "A model can learn that in place of biology."
        elif self._steps.depth:
            advice = "Libraries were scaled for depth, but the groups may have been handled differently in other ways."
        else:
            advice = "This assay was not scaled for depth or loading, so a model can learn that in place of biology."
        fact = f"{subject} is tied to the outcome (AUC {auc:.2f}, p = {p_value:.1g})."
        yield Finding(fact=fact, advice=advice, modality=self._name)


def _also(others: Sequence[str], least_auc: float) -> str:
    return f"An AUC of {least_auc:g} is also reached by {listing(others)}. " if others else ""
