import numpy as np
import pytest
from references import golden, golden_table
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from omicsworth import RandomForest
from omicsworth.core.matrix import ClinicalMatrix, Matrix, side_by_side
from omicsworth.learners.base import Design
from omicsworth.learners.forest import ForestLearner, grow_forest, tree_seeds
from omicsworth.learners.trees import draw_sample
from omicsworth.outcomes.binary import Binary
from omicsworth.outcomes.folds import Split


def sample_counts(seed, trees, n_rows):
    counts = np.zeros((trees, n_rows), np.uint32)
    for tree_counts, tree_seed in zip(counts, tree_seeds(seed, trees), strict=True):
        draw_sample(np.array([tree_seed]), tree_counts)
    return counts.astype(float)


def impurity(weights, labels, left):
    sides = [(weights[side].sum(), weights[side] @ labels[side]) for side in (left, ~left)]
    return sum(cases * (size - cases) / size for size, cases in sides)


@pytest.mark.parametrize("seed", range(6))
def test_every_split_is_the_best_midpoint_by_brute_force(seed):
    rng = np.random.default_rng(seed)
    n_rows = [30, 120, 400][seed % 3]
    values = np.column_stack(
        [rng.normal(size=(n_rows, 2)), rng.integers(0, 3, n_rows), rng.normal(size=n_rows).round(1)]
    ).astype(np.float32)
    values = values.round() if seed > 3 else values
    labels = (values.sum(axis=1) + rng.logistic(size=n_rows) > 1).astype(int)
    tree = grow_forest(values, labels, seed, trees=1, mtry=4).forest
    weights = sample_counts(seed, 1, n_rows)[0]
    pending = [(0, np.flatnonzero(weights))]
    while pending:
        node, rows = pending.pop()
        node_values = values[rows]
        node_weights = weights[rows]
        node_labels = labels[rows]
        options = [
            impurity(node_weights, node_labels, column <= level)
            for column in node_values.T
            for level in np.unique(column)[:-1]
        ]
        if not tree.child[node]:
            assert len(set(node_labels)) == 1 or not options
            share = node_weights @ node_labels / node_weights.sum()
            assert share == 0.5 or tree.threshold[node] == (share > 0.5)
            continue
        column = node_values[:, tree.column[node]]
        left = column <= tree.threshold[node]
        assert impurity(node_weights, node_labels, left) == pytest.approx(min(options), abs=1e-9)
        assert tree.threshold[node] == pytest.approx((column[left].max() + column[~left].min()) / 2, abs=1e-6)
        pending += [(tree.child[node], rows[left]), (tree.child[node] + 1, rows[~left])]


def test_oob_scores_match_r_and_scikit_learn():
    values, labels = golden_table("boruta_input")
    reference = golden("random_forest")
    votes = [RandomForest(random_state=seed).fit(values, labels).oob_decision_function_[:, 1] for seed in range(20)]
    assert np.mean([roc_auc_score(labels, scores) for scores in votes]) == pytest.approx(
        np.mean(reference["oob_auc"]), abs=0.005
    )
    np.testing.assert_allclose(np.mean(votes, axis=0), reference["mean_oob_vote"], atol=0.045)
    peer = RandomForestClassifier(500, oob_score=True, random_state=0).fit(values, labels).oob_decision_function_[:, 1]
    assert roc_auc_score(labels, votes[0]) == pytest.approx(roc_auc_score(labels, peer), abs=0.015)


def test_a_row_s_oob_score_is_the_vote_of_the_trees_that_left_it_out(rng):
    values = rng.normal(size=(50, 3))
    labels = np.arange(50) % 5 // 3
    forest, oob = grow_forest(values, labels, 1, trees=1)
    np.testing.assert_array_equal(oob, np.where(sample_counts(1, 1, 50)[0] == 0, forest.score(values), 0.4))


def test_trees_cast_hard_votes_where_leaves_are_impure():
    values = np.zeros((400, 1))
    labels = np.arange(400) % 4 > 0
    assert RandomForest(random_state=0).fit(values, labels).predict_proba(values[:1])[0, 1] == 1


def test_adjacent_floats_are_separated():
    values = np.repeat(np.array([1, np.nextafter(np.float32(1), np.float32(2))], np.float32), 30)[:, None]
    labels = np.repeat([0, 1], 30)
    assert RandomForest(20, random_state=0).fit(values, labels).predict(values).tolist() == labels.tolist()


def test_threads_do_not_change_the_forest():
    values, labels = golden_table("boruta_input")
    one, two = (RandomForest(51, random_state=3, n_jobs=count).fit(values, labels) for count in (1, 2))
    np.testing.assert_array_equal(one.predict_proba(values), two.predict_proba(values))
    np.testing.assert_array_equal(one.oob_decision_function_, two.oob_decision_function_)


@pytest.mark.parametrize("n_columns", [5, 30_000])
def test_a_forest_read_in_blocks_equals_one_grown_on_the_plain_values(n_columns, rng):
    values = rng.normal(size=(120, n_columns)).astype(np.float32)
    labels = np.arange(120) % 2
    variable = np.array([0, 0, 0, 1])
    codes = np.column_stack([np.arange(120) % 3, rng.random(120)])
    clinical = ClinicalMatrix(rng.random((120, 4)), variable, codes, np.array([True, False]))
    matrix = side_by_side([clinical, Matrix.of(values)])
    split = Split(np.arange(20, 120), np.arange(20))
    plain = np.hstack([codes, values])
    trial = ForestLearner(20).trial(Design(matrix, matrix.columns), split, Binary.of(labels[20:]), 3)
    forest, oob = grow_forest(plain[20:], labels[20:], 3, 20)
    np.testing.assert_array_equal(trial.scores[0], forest.score(plain[:20]))
    np.testing.assert_array_equal(trial.oob, oob)
