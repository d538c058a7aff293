import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from studies import EVERY_METHOD, Loaded, make_tables, write_study

from omicsworth import InputError, load_model
from omicsworth.cli import main
from omicsworth.core import storage
from omicsworth.evaluation.normalizing import RepeatNormalization
from omicsworth.model.finishing import FinalFold
from omicsworth.model.predicting import SavedModel
from omicsworth.pipeline import run_fold

pytestmark = pytest.mark.filterwarnings("ignore:.*members of the training batches")
FORMAT_1 = Path(__file__).with_name("format1")
PERFORMANCE = {"auc": 0.8, "auc_low": 0.7, "auc_high": 0.9}


class Frozen:
    """One training fold fitted twice: with its test patients, and without them as the final fold is."""

    def __init__(self, folder, **options):
        loaded = Loaded(write_study(folder, **options))
        fold = loaded.normalization().folds["r01/f1"]
        self.expected, self.test = loaded.run(), fold.test
        alone = RepeatNormalization({"r01/f1": replace(fold, test=fold.test[:0])}, {})
        fitted = run_fold(loaded.plan, loaded.inputs, alone, "r01/f1").fitted
        final = FinalFold(loaded.inputs, fold, fitted, loaded.plan.save_model)
        self.models = {str(key): final.model(key, PERFORMANCE) for key in fitted}
        self.tables = {name: table.iloc[fold.test] for name, table in make_tables().items()}


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    return Frozen(tmp_path_factory.mktemp("frozen"), **EVERY_METHOD)


@pytest.fixture
def model(frozen):
    return SavedModel(frozen.models["clinical_first:clinical+rna"])


def test_every_kind_of_model_scores_after_loading_as_it_did_in_cross_validation(frozen, tmp_path):
    for row, key in enumerate(map(str, frozen.expected.keys)):
        if key.partition(":")[2] in ("rna", "clinical+calls+rna"):
            storage.save(tmp_path / "saved.model", frozen.models[key], {})
            saved = load_model(tmp_path / "saved.model")
            needed = {name: table for name, table in frozen.tables.items() if name in ("clinical", *saved.inputs)}
            batch, alone = (
                saved.predict(needed),
                saved.predict({name: table.iloc[[5], ::-1] for name, table in needed.items()}),
            )
            # A patient who lacks most of a small model's features gets no score, where cross-validation imputes.
            scored = batch["score"].notna()
            assert scored.sum() > 20, key
            np.testing.assert_allclose(
                batch["score"][scored], frozen.expected.scores[row][scored], rtol=0, atol=1e-9, err_msg=key
            )
            np.testing.assert_allclose(
                batch["probability"][scored], frozen.expected.probabilities[row][scored], rtol=0, atol=1e-9
            )
            np.testing.assert_allclose(alone["score"], batch["score"][[5]], rtol=0, atol=1e-9, err_msg=key)


def test_a_model_says_whether_it_holds_patients_rows(frozen):
    holds = {
        key: frozen.models[key].holds_patient_rows
        for key in ("all_poly_svm:rna", "all_svm:rna", "mkl:clinical+calls+rna")
    }
    assert list(holds.values()) == [True, False, True]


def test_an_assay_alone_can_be_scored_in_either_orientation(frozen):
    saved, rna = SavedModel(frozen.models["all_ridge:rna"]), frozen.tables["rna"].assign(extra=1.0)
    by_rows, by_columns = saved.predict({"rna": rna}), saved.predict({"rna": rna.T})
    pd.testing.assert_frame_equal(by_rows, by_columns)
    assert list(by_rows["patient"]) == list(rna.index)
    assert by_rows["notes"].str.contains("no batch").all()


def test_what_is_missing_or_unseen_is_said(frozen, model):
    clinical, rna = (
        frozen.tables["clinical"].iloc[:4].copy(),
        frozen.tables["rna"].iloc[:3].fillna(0).drop(columns="gene03"),
    )
    clinical.iloc[0, 1], clinical.iloc[1, 3], rna.iloc[2] = "IV", "elsewhere", 500.0
    with pytest.warns(UserWarning, match='lacks 1 of the model\'s 24 features, which were imputed: "gene03"'):
        result = model.predict({"clinical": clinical, "rna": rna})
    for notes, words in zip(
        result["notes"], ['STAGE "IV" unseen', 'batch "elsewhere" unseen', "another scale", "no rna data"], strict=True
    ):
        assert words in notes
    assert result["score"].isna().tolist() == [False, False, False, True]


def test_too_little_data_is_refused(frozen, model):
    with pytest.raises(InputError, match="lacks 12 of the model's 24 features"):
        model.predict(frozen.tables | {"rna": frozen.tables["rna"].iloc[:, :12]})
    with pytest.raises(InputError, match='"rna" was not given'):
        model.predict({"clinical": frozen.tables["clinical"]})


def test_a_format_1_model_still_gives_its_scores(tmp_path):
    inputs = [f"--input={name}={FORMAT_1 / name}.tsv" for name in ("clinical", "rna", "calls")]
    words = [sys.executable, "-c", "from omicsworth.cli import main; raise SystemExit(main())", "predict"]
    subprocess.run([*words, FORMAT_1 / "every_scorer.model", *inputs, "--output", tmp_path / "risk.tsv"], check=True)
    found, expected = (pd.read_csv(path, sep="\t") for path in (tmp_path / "risk.tsv", FORMAT_1 / "expected.tsv"))
    pd.testing.assert_frame_equal(found[list(expected)], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("case", "clinical", "assay"),
    [("gct13-sample-metadata", "clinical.tsv", "m.gct"), ("geo-pdata-shifted", "clinical.csv", "series_matrix.txt")],
)
def test_a_format_1_model_gets_the_metadata_and_shifted_cells_that_it_was_trained_on(case, clinical, assay):
    """Release 0.1.0 wrote these models, and their scores."""
    folder = FORMAT_1.parents[1] / "readers" / "cases" / case
    found = load_model(FORMAT_1 / f"{case}.model").predict({"clinical": folder / clinical, "x": folder / assay})
    expected = pd.read_csv(FORMAT_1 / f"{case}.tsv", sep="\t")
    pd.testing.assert_frame_equal(found[list(expected)], expected, rtol=0, atol=1e-9)


def test_damaged_foreign_and_newer_files_are_named(tmp_path, capsys):
    path, original = tmp_path / "m.model", (FORMAT_1 / "every_scorer.model").read_bytes()
    for content in (original[:-2000], b"\x80\x04pickle", original.replace(b"gene01", b"gene99")):
        path.write_bytes(content)
        assert main(["predict", str(path)]) == 2
        assert "m.model is damaged" in capsys.readouterr().err
    path.write_bytes(original)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match="newer omicsworth"):
        load_model(path)
