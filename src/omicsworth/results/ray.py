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

NESTED = "chosen in training folds"
ON_TEST = "best on test (optimistic)"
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
            if way == NESTED:
                self.keys[name] = group
            else:
                self.keys[name] = max(members, key=lambda key: summary.aucs(key).mean())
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
        """Whether `one` has the lower AUC, and significantly so."""
        return self.aucs[one] < self.aucs[other] and self.adjusted[frozenset((one, other))] < LEVEL

    def rows(self) -> Iterator[Row]:
        for name, key in self.keys.items():
            row = self.task.identity | {"approach": name, "model": key.name, "auc": self.aucs[name]}
            yield row | self._bias_corrected(name)

    def _bias_corrected(self, name: str) -> Row:
        """Only a model that was picked on test needs the correction."""
        group = self.groups[name]
        if self.keys[name] == group:
            return {"corrected_auc": np.nan, "corrected_low": np.nan, "corrected_high": np.nan}
        draws = self.task.summary.corrected_aucs[group]
        low, high = np.quantile(draws, [0.025, 0.975])
        return {"corrected_auc": draws.mean(), "corrected_low": low, "corrected_high": high}

    def tests(self) -> Iterator[Row]:
        for one, other in combinations(self.keys, 2):
            pair = frozenset((one, other))
            yield self.task.identity | {
                "approach": one,
                "baseline": other,
                "delta_auc": self.aucs[one] - self.aucs[other],
                "liberal_p": self.p[pair],
                "liberal_p_adjusted": self.adjusted[pair],
            }

    def has(self, *names: str) -> bool:
        return all(name in self.aucs for name in names)


def _across_tasks(contests: Sequence[_Contest], one: str, other: str, seed: int) -> Row:
    """Two approaches compared over the tasks that have both."""
    both = [contest for contest in contests if contest.has(one, other)]
    first = np.array([contest.aucs[one] for contest in both])
    second = np.array([contest.aucs[other] for contest in both])
    optimal = sum(not contest.is_worse(one, contest.best_single) for contest in both)
    baseline_optimal = sum(not contest.is_worse(other, contest.best_single) for contest in both)
    as_good = sum(not contest.is_worse(one, other) for contest in both)
    baseline_as_good = sum(not contest.is_worse(other, one) for contest in both)
    # As in the paper, a single task is tested by DeLong.
    auc_p = paired_permutation_p(first - second, seed) if len(both) > 1 else both[0].p[frozenset((one, other))]
    return {
        "approach": one,
        "baseline": other,
        "tasks": len(both),
        "cohorts": len({contest.task.outline.cohort for contest in both}),
        "mean_auc": first.mean(),
        "baseline_mean_auc": second.mean(),
        "auc_p": auc_p,
        "optimal": optimal,
        "baseline_optimal": baseline_optimal,
        "optimal_p": proportions_p(optimal, baseline_optimal, len(both)),
        "as_good": as_good,
        "baseline_as_good": baseline_as_good,
        "as_good_p": proportions_p(as_good, baseline_as_good, len(both)),
        "nominally_better": int(np.sum(first > second)),
        "nominally_worse": int(np.sum(first < second)),
    }


def _comparisons(contests: Sequence[_Contest], pairs: Sequence[tuple[str, str]], seed: int) -> pd.DataFrame:
    contested = [pair for pair in pairs if any(contest.has(*pair) for contest in contests)]
    table = pd.DataFrame([_across_tasks(contests, one, other, seed) for one, other in contested])
    if table.empty:
        return table
    for test in ("auc_p", "optimal_p", "as_good_p"):
        table.insert(list(table).index(test) + 1, f"{test}_adjusted", benjamini_hochberg(table[test].to_numpy()))
    return table


def _multi_against_single(contests: Sequence[_Contest], way: str) -> Iterator[Row]:
    def gain(contest: _Contest) -> float:
        if way == ON_TEST:
            return max(contest.aucs[name] for name in contest.multi) - contest.aucs[contest.best_single]
        everything = in_order(contest.task.outline.kinds)
        return contest.task.summary.difference(best_of(*everything), ModelKey(BEST_SINGLE, everything)).value

    gains = [gain(contest) for contest in contests if contest.multi]
    wins = [difference for difference in gains if difference > 0]
    if gains:
        yield {
            "tasks": len(gains),
            "multi_modal_wins": len(wins),
            "share": len(wins) / len(gains),
            "mean_gain_where_it_wins": np.mean(wins) if wins else np.nan,
        }


def _tables_of_way(tasks: Sequence[TaskResults], reference: str, way: str, seed: int) -> Frames:
    contests = [_Contest(task, reference, way) for task in tasks]
    modalities = sorted({name for contest in contests for name in contest.single} - {reference})
    modality_pairs = [(name, reference) for name in modalities]
    families = list(FAMILY_NAMES.values())
    family_pairs = [(name, reference) for name in families] + list(combinations(families, 2))
    tables = {
        "ray_aucs": pd.DataFrame([row for contest in contests for row in contest.rows()]),
        "ray_within_tasks": pd.DataFrame([row for contest in contests for row in contest.tests()]),
        "ray_modalities": _comparisons(contests, modality_pairs, seed),
        "ray_families": _comparisons(contests, family_pairs, seed),
        "ray_multi_against_single": pd.DataFrame(_multi_against_single(contests, way)),
    }
    for table in tables.values():
        table.insert(0, "way", way)
    return tables


def ray_tables(tasks: Sequence[TaskResults], reference: str, seed: int) -> Frames:
    """If no task has the modality `reference`, the kind that most tasks use as their reference stands in."""
    if not any(find_modality(reference, task.outline.kinds) for task in tasks):
        reference = Counter(task.outline.kinds[task.outline.reference] for task in tasks).most_common(1)[0][0]
    ways = [_tables_of_way(tasks, reference, way, seed) for way in (NESTED, ON_TEST)]
    return {name: pd.concat([tables[name] for tables in ways], ignore_index=True) for name in RAY_TABLES}
