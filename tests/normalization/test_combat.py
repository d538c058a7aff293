import json

import numpy as np
import pandas as pd
import pytest
from references import golden, outside

from omicsworth import ComBat
from omicsworth.normalization import intensity


def bladder(name):
    return pd.read_csv(outside(f"golden/{name}.tsv"), sep="\t", index_col=0)


@pytest.mark.parametrize(
    ("batch", "expected", "tolerance"), [("batch", "corrected", 1e-4), ("singleton", "mean_only", 1e-6)]
)
def test_combat_equals_sva_on_synthetic_data(batch, expected, tolerance):
    case = golden("combat_synthetic")
    corrected = ComBat().fit_transform(np.reshape(case["values"], (16, 24)), batch=case[batch])
    np.testing.assert_allclose(corrected.ravel(), case[expected], atol=tolerance)


@pytest.mark.parametrize(
    ("name", "column", "tolerance"),
    [
        ("parametric", "batch", 1e-4),
        ("singleton", "batch_singleton", 1e-6),
        ("train_only", "batch", 1e-4),
        ("zero_variance", "batch", 1e-4),
    ],
)
def test_combat_equals_sva_on_bladder_arrays(name, column, tolerance):
    expected = bladder(f"combat_{name}")
    values, batch = (
        bladder("combat_input").loc[expected.index, expected.columns],
        bladder("combat_samples").loc[expected.index, column],
    )
    if name == "zero_variance":
        values.iloc[:, 0] = 5.0
        values.loc[batch == 3, values.columns[1]] = 7.0
    np.testing.assert_allclose(ComBat().fit_transform(values, batch=batch), expected, atol=tolerance)


def test_filter_equals_genefilter_on_bladder_arrays():
    values, expected = (
        bladder("combat_input").to_numpy(),
        json.loads(outside("golden/expression_filter.json").read_text()),
    )
    threshold = intensity.intensity_threshold(values.max(axis=0))
    assert threshold == pytest.approx(expected["threshold"], abs=1e-10)
    np.testing.assert_allclose(intensity.robust_variation(values), expected["robust_cv"], atol=1e-10)
    assert intensity.passes_filter(values, threshold).tolist() == expected["keep"]


def test_filter_equals_genefilter_on_synthetic_data():
    case = golden("combat_synthetic")
    values = np.reshape(case["values"], (16, 24))
    assert intensity.bright_enough(values, intensity.intensity_threshold(values.max(axis=0))).tolist() == case["bright"]
    np.testing.assert_allclose(intensity.robust_variation(values), case["variation"], atol=1e-9)


def test_held_out_rows_lose_their_batch_effect_and_unseen_batches_stay(rng):
    batch, shifts = np.arange(300) % 3, rng.normal(0, 2, (3, 50))
    values = rng.normal(size=(300, 50)) + shifts[batch]
    combat = ComBat().fit(values[:240], batch=batch[:240])
    corrected = combat.transform(values[240:], batch=batch[240:].astype(float))
    assert np.std([corrected[batch[240:] == own].mean(axis=0) for own in range(3)], axis=0).mean() < 0.3
    np.testing.assert_array_equal(combat.transform(values[:2], batch=["new", None]), values[:2])


def test_pooling_small_batches_avoids_mean_only_mode(rng):
    values, batch = rng.normal(size=(22, 10)), ["a"] * 10 + ["b"] * 10 + ["c", "d"]
    assert ComBat().fit(values, batch=batch).mean_only_
    assert not ComBat(smallest_batch=3).fit(values, batch=batch).mean_only_
