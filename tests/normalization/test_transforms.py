import numpy as np
import pytest

from omicsworth.errors import InputError
from omicsworth.normalization.encoding import fit_clinical
from omicsworth.normalization.omics import FATES
from omicsworth.normalization.omics_fit import fit_omics
from omicsworth.study.settings import Recipe


def normalized(values, recipe, n_train=None, batches=None):
    values, everyone = np.asfortranarray(values, np.float32), np.arange(len(values))
    batches = batches or [""] * len(values)
    transform = fit_omics(values, everyone[:n_train], batches[:n_train], recipe)
    matrix = transform.apply(values, everyone, batches)
    return transform, matrix.take(matrix.columns)


@pytest.mark.parametrize(
    ("scale", "log", "filtered"), [("counts", True, True), ("logs", False, True), ("z-scores", False, False)]
)
def test_the_papers_log_and_filter_expression_as_its_scale_needs(rng, scale, log, filtered):
    logs = rng.normal(size=(60, 200)) + rng.uniform(4, 12, 200)
    values = {"counts": np.round(2**logs), "logs": logs, "z-scores": logs - logs.mean(axis=0)}[scale]
    values[0, 0] = 14_071
    transform, _ = normalized(values, Recipe(kind="expression", adapt=False, filter="intensities"))
    assert (transform.shaping.log, FATES.index("filtered") in transform.fate) == (log, filtered)


def test_logs_of_centred_values_are_refused(rng):
    with pytest.raises(InputError, match="negative"):
        normalized(rng.normal(size=(20, 5)), Recipe(kind="expression", log=True))


def test_rescaling_uses_the_training_range_and_does_not_clip_test_rows():
    _, values = normalized([[1.5], [3.5], [np.nan], [5.5], [9.5], [np.nan]], Recipe(), n_train=4)
    np.testing.assert_allclose(values[:, 0], [0, 0.5, 0.5, 1, 2, 0.5])


def test_calls_are_imputed_by_their_median():
    _, values = normalized([[0], [0], [0], [2], [np.nan]], Recipe(kind="copy_number"))
    assert values[:, 0].tolist() == [0, 0, 0, 1, 0]


def test_an_outlier_does_not_squash_a_clipped_feature(rng):
    values = rng.normal(size=(200, 3))
    values[0] = 14_071
    assert normalized(values, Recipe(clip=0.01))[1].std(axis=0).min() > 0.15


@pytest.mark.parametrize("smallest_batch", [1, 3])
def test_awkward_features_and_batches_are_counted_and_stay_finite(rng, smallest_batch):
    values = rng.normal(size=(40, 12))
    values[:, 0], values[:, 1], values[::3, 1:4] = np.nan, 0.1, np.nan
    batches = ["a"] * 15 + ["b"] * 14 + ["alone"] + ["only in test"] * 5 + [""] * 5
    transform, result = normalized(values, Recipe(impute="mean", smallest_batch=smallest_batch), 30, batches)
    assert [FATES[code] for code in transform.fate[:3]] == ["all_missing", "constant", "kept"]
    assert np.isfinite(result).all()
    np.testing.assert_allclose([result[:30].min(axis=0), result[:30].max(axis=0)], [[0] * 10, [1] * 10], atol=1e-6)


def test_small_integer_codes_get_their_own_columns_and_unseen_categories_are_typical():
    codes, category = np.tile([1.0, 2, 5], 4), np.tile([0.0, 1, 2, 2], 3)
    stored = np.column_stack([np.append(codes, 2), np.append(category, 3), np.append(np.arange(12) + 0.5, np.nan)])
    matrix = fit_clinical(stored, np.arange(12), ["number", "nominal", "number"]).apply(stored, np.arange(13))
    np.testing.assert_allclose(matrix.take(matrix.columns)[12], [0.25, 0, 1, 0, 0.25, 0.25, 0.5, 0.5])
    np.testing.assert_allclose(matrix.take_variables(matrix.columns)[12], [0.25, 1, 0.5])
