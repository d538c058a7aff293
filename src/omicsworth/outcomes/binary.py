"""An outcome of two classes, which may be whether an event happened by a horizon."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from omicsworth.core.arrays import Array, FloatMatrix, FloatVector, IndexArray, Labels, Mask
from omicsworth.outcomes import curves
from omicsworth.outcomes.calibration import Calibration, calibrate, mcc_from_counts
from omicsworth.outcomes.censoring import FollowUp
from omicsworth.outcomes.outcome import Columns, Outcome


def _shares_below(scores: FloatVector, others: FloatVector, weights: FloatVector) -> FloatVector:
    """For each score, the weighted share of `others` below it. A tie counts as half."""
    order = np.argsort(others)
    ordered = others[order]
    weight_below = np.zeros(len(others) + 1)
    np.cumsum(weights[order], out=weight_below[1:])
    without_ties = weight_below[ordered.searchsorted(scores, "left")]
    with_ties = weight_below[ordered.searchsorted(scores, "right")]
    return (without_ties + with_ties) / (2 * weight_below[-1])


def _weighted_mean(values: Array, weights: FloatVector) -> float:
    return float((values * weights).sum() / weights.sum())


def _require_finite(scores: FloatVector) -> None:
    # NaN sorts above every number, so it would pass for the highest risk.
    if not np.isfinite(scores).all():
        raise FloatingPointError("A model gave a score that is not a finite number, so it has no AUC.")


class Binary(Outcome):
    """`labels` are 1 for a case and 0 for a control. The concordance is the AUC, and its variance DeLong's."""

    kind: ClassVar[str] = "binary"

    weights: FloatVector
    """How many patients each one stands for: 1, or more where others were censored before the horizon."""
    follow_up: FollowUp | None

    @classmethod
    def of(cls, labels: Labels, follow_up: FollowUp | None = None) -> Self:
        if not np.isin(labels, (0, 1)).all():
            raise ValueError("The labels of a binary outcome are 0 and 1.")
        weights = np.ones(len(labels)) if follow_up is None else follow_up.weights()
        return cls(labels=np.asarray(labels, np.int8), weights=weights, follow_up=follow_up)

    def take(self, rows: IndexArray | Mask) -> Self:
        follow_up = None if self.follow_up is None else self.follow_up.take(rows)
        return type(self)(labels=self.labels[rows], weights=self.weights[rows], follow_up=follow_up)

    def for_training(self, rows: IndexArray) -> Self:
        taken = self.take(rows)
        if taken.follow_up is None:
            return taken
        return replace(taken, weights=taken.follow_up.weights())

    def columns(self) -> Columns:
        if self.follow_up is None:
            return {"label": self.labels}
        return {"label": self.labels, "weight": self.weights}

    def notes(self) -> list[str]:
        if self.follow_up is None or not len(self.follow_up.lost_at):
            return []
        return [
            f"{len(self.follow_up.lost_at):,} patients had all the data but were censored before the horizon, and "
            "the analysed ones are weighted to stand for them. So the risk by the horizon is "
            f"{_weighted_mean(self.labels, self.weights):.1%}, "
            f"although {self.labels.mean():.1%} of the analysed patients are positive."
        ]

    def methods(self) -> list[str]:
        if not self.notes():
            return []
        return [
            "Patients censored before a horizon were left out. In calibration, cut-offs and every measure of "
            "performance, the others were weighted by the inverse of the Kaplan-Meier chance of still being followed."
        ]

    @property
    def strata(self) -> IndexArray:
        return self.labels

    @property
    def stratum_names(self) -> tuple[str, ...]:
        return "negative", "positive"

    def concordance(self, scores: FloatVector) -> float:
        """The AUC, with ties counted as half. The direction is never flipped."""
        _require_finite(scores)
        cases = self.labels == 1
        beaten = _shares_below(scores[cases], scores[~cases], self.weights[~cases])
        return _weighted_mean(beaten, self.weights[cases])

    def resampled_concordances(self, scores: FloatVector, times: FloatMatrix) -> FloatVector:
        _require_finite(scores)
        weights = times if self.follow_up is None else times * self.weights[:, None]
        cases = np.flatnonzero(self.labels == 1)
        controls = np.flatnonzero(self.labels == 0)
        controls = controls[np.argsort(scores[controls])]
        below = np.zeros((len(controls) + 1, weights.shape[1]), weights.dtype)
        np.cumsum(weights[controls], axis=0, out=below[1:])
        twice_beaten = sum(below[scores[controls].searchsorted(scores[cases], side)] for side in ("left", "right"))
        twice_concordant = np.einsum("ij,ij->j", weights[cases], twice_beaten, dtype=np.float64)
        return twice_concordant / (2.0 * weights[cases].sum(axis=0) * below[-1])

    def pair_shares(self, scores: FloatVector) -> FloatVector:
        """DeLong's components."""
        _require_finite(scores)
        cases = self.labels == 1
        shares = np.empty(len(self))
        shares[cases] = _shares_below(scores[cases], scores[~cases], self.weights[~cases])
        shares[~cases] = 1 - _shares_below(scores[~cases], scores[cases], self.weights[cases])
        return shares

    def mean_share(self, shares: FloatVector) -> float:
        cases = self.labels == 1
        return _weighted_mean(shares[cases], self.weights[cases])

    def influence(self, shares: FloatVector, groups: IndexArray) -> FloatVector:
        influence = np.empty(len(self))
        for members in self.stratum_masks().values():
            weights = self.weights[members]
            deviations = shares[members] - _weighted_mean(shares[members], weights)
            draws = np.count_nonzero(np.bincount(groups[members]))
            influence[members] = deviations * weights / weights.sum() * np.sqrt(draws / (draws - 1))
        return influence

    def expected_variance(self, concordance: float) -> float:
        """Hanley and McNeil 1982."""
        controls, cases = np.bincount(self.labels)
        auc = concordance
        between_cases = auc / (2 - auc) - auc**2
        between_controls = 2 * auc**2 / (1 + auc) - auc**2
        spread = auc * (1 - auc) + (cases - 1) * between_cases + (controls - 1) * between_controls
        return float(spread / (cases * controls))

    def call_metrics(self, predicted: Mask) -> dict[str, float]:
        """Matthews' correlation coefficient, which is 0 where it is undefined, and the accuracy."""
        cases = self.labels == 1
        mcc = mcc_from_counts(
            true_positives=self.weights[cases & predicted].sum(keepdims=True),
            false_positives=self.weights[~cases & predicted].sum(keepdims=True),
            cases=self.weights[cases].sum(),
            controls=self.weights[~cases].sum(),
        )
        return {"mcc": float(mcc[0]), "accuracy": _weighted_mean(cases == predicted, self.weights)}

    @property
    def null_prediction(self) -> float:
        """The share of cases among the rows."""
        return float(self.labels.mean())

    @property
    def null_score(self) -> float:
        return float(np.log(self.null_prediction / (1 - self.null_prediction)))

    def loss(self, scores: Array) -> Array:
        """The logistic loss, for scores that are log-odds."""
        return (np.logaddexp(0, scores) - self.labels * scores).sum(axis=-1)

    def derivatives(self, scores: Array) -> tuple[Array, Array]:
        fitted = (1 + np.tanh(scores / 2)) / 2
        return fitted - self.labels, fitted * (1 - fitted)

    def calibrate(self, inner: FloatVector, oob: FloatVector | None) -> Calibration:
        _require_finite(inner)
        return calibrate(inner, oob, self.labels, self.weights)

    def calibration_summary(self, probabilities: FloatMatrix) -> dict[str, float]:
        return curves.calibration_fit(self.labels, self.weights, probabilities)._asdict()

    def curves(self, probabilities: FloatMatrix) -> dict[str, Columns]:
        predicted, observed = curves.calibration_curve(self.labels, self.weights, probabilities)
        return {
            "roc": {
                "false_positive_rate": curves.FALSE_POSITIVE_RATES,
                "sensitivity": curves.roc_curve(self.labels, self.weights, probabilities),
            },
            "calibration_curve": {"predicted": predicted, "observed": observed},
            "decision_curve": {
                "threshold": curves.THRESHOLDS,
                "net_benefit": curves.net_benefit(self.labels, self.weights, probabilities),
                "treat_all": curves.net_benefit(self.labels, self.weights, np.ones((1, len(self)))),
            },
        }


def signs(labels: Labels) -> FloatVector:
    """+1 for a case and −1 for a control, as margins are written."""
    return 2.0 * labels - 1.0
