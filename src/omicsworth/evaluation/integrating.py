"""Everything in a fold that follows the base models: late and hybrid models, the compact one, and the choices."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from omicsworth.evaluation.fold import FoldScores, Patients, Prediction, Training
from omicsworth.evaluation.selecting import FoldSelections
from omicsworth.evaluation.sensitivity import fit_compact
from omicsworth.evaluation.stacking import Stack
from omicsworth.study.model_plan import ChoiceStep, CombinedStep, CompactStep


def choose(step: ChoiceStep, known: Mapping[str, Prediction]) -> Prediction:
    """Among equals, the first. A candidate that selected nothing comes last."""
    candidates = [key for key in step.candidates if known[key].n_features] or step.candidates
    key = max(candidates, key=lambda own: known[own].inner_auc)
    if step.margin is not None:
        good = [own for own in candidates if known[own].inner_auc >= known[key].inner_auc - step.margin]
        key = min(good, key=lambda own: (known[own].n_features, -known[own].inner_auc))
    return replace(known[key], choice=key)


def integrate_fold(
    training: Training, patients: Patients, selections: FoldSelections, base: FoldScores,
    steps: Sequence[CombinedStep | ChoiceStep], predictors: Sequence[str],
) -> FoldScores:  # fmt: skip
    known, variants, compact_variables = dict(base.predictions), list(base.variants), base.compact_variables
    for step in steps:
        if isinstance(step, ChoiceStep):
            known[step.key] = choose(step, known)
        elif isinstance(step, CompactStep):
            compact = fit_compact(Stack(step, training, selections, known), patients, predictors, step.margin)
            known[step.key], compact_variables = compact.prediction, compact.variables
            variants += compact.variants
        else:
            known[step.key] = Stack(step, training, selections, known).fit(patients)
    return FoldScores(known, tuple(variants), compact_variables)
