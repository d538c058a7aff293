"""Everything in a fold that follows the base models: late and hybrid models, the compact one, and the choices."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from omicsworth.evaluation.fold import FoldScores, Patients, Prediction, Training
from omicsworth.evaluation.selecting import FoldSelections
from omicsworth.evaluation.sensitivity import fit_compact
from omicsworth.evaluation.stacking import Stack
from omicsworth.study.keys import ModelKey
from omicsworth.study.steps import ChoiceStep, CompactStep, DerivedStep


def choose(step: ChoiceStep, known: Mapping[ModelKey, Prediction]) -> Prediction:
    """Among equals, the first. A candidate that selected nothing comes last."""
    candidates = [key for key in step.candidates if known[key].n_features] or step.candidates
    winner = max(candidates, key=lambda key: known[key].inner_auc)
    if step.margin is not None:
        enough = known[winner].inner_auc - step.margin
        good = [key for key in candidates if known[key].inner_auc >= enough]
        winner = min(good, key=lambda key: (known[key].n_features, -known[key].inner_auc))
    return replace(known[winner], chosen=(winner,))


def integrate_fold(
    training: Training,
    patients: Patients,
    selections: FoldSelections,
    base: FoldScores,
    steps: Sequence[DerivedStep],
    predictors: Sequence[str],
) -> FoldScores:
    known = dict(base.predictions)
    variants = dict(base.variants)
    compact_variables: tuple[str, ...] = ()
    for step in steps:
        if isinstance(step, ChoiceStep):
            known[step.key] = choose(step, known)
        elif isinstance(step, CompactStep):
            compact = fit_compact(Stack(step, training, selections, known), patients, predictors, step.margin)
            known |= compact.predictions
            variants |= compact.variants
            compact_variables = compact.compact_variables
        else:
            known[step.key] = Stack(step, training, selections, known).fit(patients)
    return FoldScores(known, variants, compact_variables)
