import numpy as np
import pytest
from references import golden
from survival_data import NARROW, golden_cohort, harrell_by_pairs, simulated_cohort, structured

from omicsworth import SurvivalForest
from omicsworth.learners.forest import tree_seeds
from omicsworth.learners.log_rank import UNIT_HAZARD, grow_survival_forest
from omicsworth.learners.trees import draw_sample
from omicsworth.outcomes.survival import Survival


def in_time_order(values, y):
    order = np.lexsort((~y.event, y.time))
    return values[order].astype(np.float32), y[order]


def bootstrap_rows(seed, trees, n_rows):
    for tree_seed in tree_seeds(seed, trees):
        counts = np.zeros(n_rows, np.uint32)
        draw_sample(np.array([tree_seed]), counts)
        yield np.repeat(np.arange(n_rows), counts)


def nelson_aalen(y, times):
    event_times = y.time[y.event]
    at_risk = (y.time >= event_times[:, None]).sum(axis=1)
    return (event_times <= times[:, None]) @ (1 / at_risk)


def statistics_of_splits(values, y, smallest_leaf):
    """The fast log-rank statistic of each allowed (column, highest value on the left)."""
    expected = nelson_aalen(y, y.time)
    statistics = {}
    for index, column in enumerate(values.T):
        for cut in np.unique(column):
            left = column <= cut
            sides = np.array([expected[left].sum(), expected[~left].sum()])
            if min(left.sum(), (~left).sum()) >= smallest_leaf and sides.all():
                statistics[index, cut] = (y.event[left].sum() - sides[0]) ** 2 * (1 / sides).sum()
    return statistics


@pytest.mark.parametrize("name", NARROW)
def test_the_brute_force_that_judges_the_trees_finds_r_s_split(name):
    values, y, _ = golden_cohort(name)
    reference = golden(name)["best_split"]
    statistics = statistics_of_splits(values, y, 10)
    column, cut = max(statistics, key=statistics.get)
    assert (f"x{column + 1}", cut) == (reference["feature"], reference["cut"])
    assert statistics[column, cut] == pytest.approx(reference["peto"])


@pytest.mark.parametrize("seed", range(9))
def test_every_split_is_the_best_and_every_leaf_has_its_hazard(seed):
    values, y = simulated_cohort(seed, [40, 120, 300][seed % 3], 4, tied=seed % 2)
    values[:, 2] = values[:, 2].round()
    values[:, 3] = values[:, 3].round(1)
    values, y = in_time_order(values, y)
    smallest_leaf = [1, 5, 15][seed // 3]
    forest, _ = grow_survival_forest(values, Survival.of(y.event, y.time), seed, 1, 4, smallest_leaf)
    tree = forest.trees
    grid = np.unique(y.time[y.event])
    pending = [(0, next(bootstrap_rows(seed, 1, len(y))))]
    while pending:
        node, rows = pending.pop()
        statistics = statistics_of_splits(values[rows], y[rows], smallest_leaf)
        if not tree.child[node]:
            assert not statistics
            np.testing.assert_allclose(
                forest.score(values[rows]), nelson_aalen(y[rows], grid).mean(), atol=1 / UNIT_HAZARD
            )
            continue
        column = values[rows, tree.column[node]]
        left = column <= tree.threshold[node]
        chosen = statistics[tree.column[node], column[left].max()]
        assert chosen == pytest.approx(max(statistics.values()), rel=1e-5, abs=1e-9)
        pending += [(tree.child[node], rows[left]), (tree.child[node] + 1, rows[~left])]


def test_only_the_trees_that_left_a_row_out_score_it(rng):
    values, y = in_time_order(*simulated_cohort(0, 80, 3))
    (seen,) = bootstrap_rows(1, 1, 80)
    expected_missing = np.isin(np.arange(80), seen)
    rows = rng.permutation(80)
    forest, oob = grow_survival_forest(values[rows], Survival.of(y.event, y.time).take(rows), 1, 1, 3, 5)
    np.testing.assert_array_equal(oob, np.where(expected_missing, np.nan, forest.score(values))[rows])


def test_the_oob_score_leaves_out_rows_that_every_tree_saw():
    values, y = simulated_cohort(0, 80, 3)
    forest = SurvivalForest(2, random_state=0).fit(values, y)
    scored = ~np.isnan(forest.oob_prediction_)
    assert not scored.all()
    assert forest.oob_score_ == pytest.approx(harrell_by_pairs(y[scored], forest.oob_prediction_[scored]))


@pytest.mark.parametrize("effect", [0, 1])
def test_the_oob_score_is_not_optimistic(effect):
    excess = []
    for seed in range(20):
        values, y = simulated_cohort(seed, 700, 10, effect)
        forest = SurvivalForest(100, random_state=seed).fit(values[:200], y[:200])
        excess.append(forest.oob_score_ - forest.score(values[200:], y[200:]))
    assert -0.04 < np.mean(excess) < 0.015


def test_the_order_of_rows_and_the_units_do_not_change_the_forest(rng):
    values, y = simulated_cohort(0, 100, 5)
    rows = rng.permutation(100)
    forest = SurvivalForest(30, random_state=0).fit(values, y)
    other = SurvivalForest(30, random_state=0).fit(values[rows] * 2.0**100, structured(y.event, y.time**2)[rows])
    np.testing.assert_array_equal(other.predict(values * 2.0**100), forest.predict(values))
    np.testing.assert_array_equal(other.oob_prediction_, forest.oob_prediction_[rows])


def test_the_largest_cohort_does_not_overflow_the_packed_weights():
    values, y = simulated_cohort(0, 65_535, 1)
    y = structured(np.ones(len(y), bool), -values[:, 0] + 10)
    assert SurvivalForest(3, min_samples_leaf=500, random_state=0).fit(values, y).score(values, y) > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_estimators": 0}, "n_estimators must be"),
        ({"min_samples_leaf": 0.1}, "min_samples_leaf must be"),
        ({"min_samples_leaf": 21}, "No tree can split 40 rows"),
        ({"max_features": 4}, "max_features must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SurvivalForest(**options).fit(*simulated_cohort(0, 40, 3))
