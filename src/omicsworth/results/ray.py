"""Ray's comparisons of modalities and integration families, within and across tasks.

Every table comes two ways: from the models chosen in the training folds, and from each group's best on test, as the
paper reports it, which is optimistic.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from omicsworth.results.bias_correction import ray_groups
from omicsworth.results.task_results import Frames, Row, TaskResults
from omicsworth.statistics.multiplicity import benjamini_hochberg
from omicsworth.statistics.paper_tests import delong_p, paired_permutation_p, proportions_p
from omicsworth.statistics.verdicts import LEVEL
from omicsworth.study.keys import BEST_SINGLE, ModelKey, best_of, in_order
from omicsworth.study.model_plan import find_modality
from omicsworth.study.steps import RAY_FAMILIES, Step

NESTED, ON_TEST = "chosen in training folds", "best on test (optimistic)"
RAY_TABLES = ("ray_aucs", "ray_within_tasks", "ray_modalities", "ray_families", "ray_multi_against_single")
FAMILY_NAMES = dict(
    zip(RAY_FAMILIES, ("multi-modal uniform", "multi-modal ensemble", "multi-modal specific"), strict=True)
)


def _approach(task: TaskResults, member: Step, reference: str) -> str:
    """Modalities are matched across cohorts by kind. A second one of a kind is told apart by its name."""
    if member.family != "single":
        return FAMILY_NAMES[member.family]
    kinds = task.outline.kinds
    (name,) = member.modalities
    if name == find_modality(reference, kinds):
        return reference
    if name == find_modality(kinds[name], kinds) and kinds[name] != reference:
        return kinds[name]
    return f"{kinds[name]} ({name})"


class _Contest:
    """One task's approaches under one way of choosing, with DeLong's tests between them."""

    def __init__(self, task: TaskResults, reference: str, way: str) -> None:
        self.task = task
        summary = task.summary
        self.groups: dict[str, ModelKey] = {}
        self.keys: dict[str, ModelKey] = {}
        for group, members in ray_groups(task.outline.steps).items():
            name = _approach(task, task.outline.steps[summary.index[members[0]]], reference)
            self.groups[name] = group
            self.keys[name] = group if way == NESTED else max(members, key=lambda key: summary.aucs(key).mean())
        self.aucs = {name: round(float(summary.aucs(key).mean()), 12) for name, key in self.keys.items()}
        self.single = [name for name in self.keys if name not in FAMILY_NAMES.values()]
        self.multi = [name for name in self.keys if name in FAMILY_NAMES.values()]
        self.best_single = max(self.single, key=self.aucs.__getitem__)
        # Repeats are not further patients, so each patient's components are averaged over them.
        shares = {name: summary.evidence(key).shares.mean(axis=0) for name, key in self.keys.items()}
        pairs = list(combinations(self.keys, 2))
        raw = np.array([delong_p(task.data.outcome, shares[one] - shares[other]) for one, other in pairs])
        self.p = dict(zip(map(frozenset, pairs), raw, strict=True))
        self.adjusted = dict(zip(map(frozenset, pairs), benjamini_hochberg(raw), strict=True))

    def is_worse(self, one: str, other: str) -> bool:
        return self.aucs[one] < self.aucs[other] and self.adjusted[frozenset((one, other))] < LEVEL

    def rows(self) -> Iterator[Row]:
        for name, key in self.keys.items():
            draws = (
                self.task.summary.corrected_aucs[self.groups[name]] if key != self.groups[name] else np.array([np.nan])
            )
            corrected = dict(
                zip(
                    ("corrected_auc", "corrected_low", "corrected_high"),
                    (draws.mean(), *np.quantile(draws, [0.025, 0.975])),
                    strict=True,
                )
            )
            yield (self.task.identity | {"approach": name, "model": key.name, "auc": self.aucs[name]} | corrected)

    def tests(self) -> Iterator[Row]:
        for one, other in combinations(self.keys, 2):
            pair = frozenset((one, other))
            own = {"approach": one, "baseline": other, "delta_auc": self.aucs[one] - self.aucs[other]}
            yield self.task.identity | own | {"liberal_p": self.p[pair], "liberal_p_adjusted": self.adjusted[pair]}


def _across_tasks(contests: Sequence[_Contest], one: str, other: str, seed: int) -> Row:
    both = [own for own in contests if one in own.aucs and other in own.aucs]
    first, second = (np.array([own.aucs[name] for own in both]) for name in (one, other))
    optimal = [sum(not own.is_worse(name, own.best_single) for own in both) for name in (one, other)]
    as_good = [sum(not own.is_worse(*pair) for own in both) for pair in ((one, other), (other, one))]
    return {
        "approach": one,
        "baseline": other,
        "tasks": len(both),
        "cohorts": len({own.task.outline.cohort for own in both}),
        "mean_auc": first.mean(),
        "baseline_mean_auc": second.mean(),
        # As in the paper, a single task is tested by DeLong.
        "auc_p": paired_permutation_p(first - second, seed) if len(both) > 1 else both[0].p[frozenset((one, other))],
        "optimal": optimal[0],
        "baseline_optimal": optimal[1],
        "optimal_p": proportions_p(optimal[0], optimal[1], len(both)),
        "as_good": as_good[0],
        "baseline_as_good": as_good[1],
        "as_good_p": proportions_p(as_good[0], as_good[1], len(both)),
        "nominally_better": int(np.sum(first > second)),
        "nominally_worse": int(np.sum(first < second)),
    }


def _comparisons(contests: Sequence[_Contest], pairs: Sequence[tuple[str, str]], seed: int) -> pd.DataFrame:
    table = pd.DataFrame(
        [_across_tasks(contests, *pair, seed) for pair in pairs if any(set(pair) <= set(own.aucs) for own in contests)]
    )
    for test in ("auc_p", "optimal_p", "as_good_p") if len(table) else ():
        table.insert(list(table).index(test) + 1, f"{test}_adjusted", benjamini_hochberg(table[test].to_numpy()))
    return table


def _multi_against_single(contests: Sequence[_Contest], way: str) -> Iterator[Row]:
    def gain(own: _Contest) -> float:
        if way == ON_TEST:
            return max(own.aucs[name] for name in own.multi) - own.aucs[own.best_single]
        everything = in_order(own.task.outline.kinds)
        return own.task.summary.difference(best_of(*everything), ModelKey(BEST_SINGLE, everything)).value

    if gains := [gain(own) for own in contests if own.multi]:
        wins = [own for own in gains if own > 0]
        yield {
            "tasks": len(gains),
            "multi_modal_wins": len(wins),
            "share": len(wins) / len(gains),
            "mean_gain_where_it_wins": np.mean(wins) if wins else np.nan,
        }


def ray_tables(tasks: Sequence[TaskResults], reference: str, seed: int) -> Frames:
    if not any(find_modality(reference, task.outline.kinds) for task in tasks):
        reference = Counter(task.outline.kinds[task.outline.reference] for task in tasks).most_common(1)[0][0]
    parts: dict[str, list[pd.DataFrame]] = {}
    for way in (NESTED, ON_TEST):
        contests, families = [_Contest(task, reference, way) for task in tasks], list(FAMILY_NAMES.values())
        modalities = sorted({name for own in contests for name in own.single} - {reference})
        tables = {
            "ray_aucs": pd.DataFrame([row for own in contests for row in own.rows()]),
            "ray_within_tasks": pd.DataFrame([row for own in contests for row in own.tests()]),
            "ray_modalities": _comparisons(contests, [(name, reference) for name in modalities], seed),
            "ray_families": _comparisons(
                contests, [*((name, reference) for name in families), *combinations(families, 2)], seed
            ),
            "ray_multi_against_single": pd.DataFrame(_multi_against_single(contests, way)),
        }
        for name, table in tables.items():
            table.insert(0, "way", way)
            parts.setdefault(name, []).append(table)
    return {name: pd.concat(own, ignore_index=True) for name, own in parts.items()}
