"""A table in memory gives what the same table gives as a file."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from tables import GENES, PATIENTS, assay_of, assert_holds, clinical_of, measurements, written

from omicsworth.errors import InputError
from omicsworth.readers import frame_block
from omicsworth.readers.frames import assay_from_frame, clinical_from_frames
from omicsworth.readers.roster import Roster, in_patient_order
from omicsworth.study.sources import ClinicalSource, ModalitySource


def read(data, patients=PATIENTS, **options):
    source = ModalitySource(**{"path": "rna", "kind": "other"} | options)
    return assay_from_frame(data, source, Roster(map(str, patients), {}, ["primary"]), ["PATIENT_ID"], "rna")


@pytest.mark.parametrize("seed", range(40))
def test_a_frame_gives_what_its_file_gives_and_stays_as_it_is(tmp_path, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(frame_block, "BLOCK_CELLS", rng.choice([1, 10_000]))
    patients = [PATIENTS, list(range(101, 113))][rng.integers(2)]
    table = pd.DataFrame(rng.normal(0, 9, (12, 6)), patients, GENES).mask(rng.random((12, 6)) < 0.1)
    table["GENEA"] = table["GENEA"].round().astype("Int64")
    table["GENEB"] = table["GENEB"].round().astype("category")
    table["GENEC"] = (table["GENEC"] > 0).astype(rng.choice(["bool", "boolean"]))
    table["GENED"] = table["GENED"].astype(rng.choice(["float32", "Float64", "object"]))
    table.iloc[:2, 4] = [-np.inf, np.inf]
    table["machine"] = "HiSeq"
    table = table.sample(frac=1, random_state=rng)
    table = [table, table.reset_index(names="PATIENT_ID"), table.rename_axis("who"), table.T][rng.integers(4)]
    before = table.copy(deep=True)
    options = {"kind": rng.choice(["other", "microbiome"])}
    found = read(table, patients, **options)
    expected = assay_of(written(tmp_path, table), list(map(str, patients)), **options)
    assert (found.patients, found.features, found.notes) == (expected.patients, tuple(GENES), expected.notes)
    np.testing.assert_array_equal(found.values, expected.values, strict=True)
    pd.testing.assert_frame_equal(table, before)


def test_row_numbers_are_ids_but_never_shifted_by_one():
    table = measurements().reset_index(drop=True)
    expected = table.rename(index=str).loc[in_patient_order(map(str, range(12)))]
    assert_holds(read(table, range(12)), expected)
    assert_holds(read(table.set_axis(range(6), axis=1), range(12)), expected.set_axis(list("012345"), axis=1))
    assert_holds(read(table, [0, 3, 4]), expected.loc[["0", "3", "4"]])
    assert_holds(read(table.round() % 3, range(12)), expected.round() % 3)
    with pytest.raises(InputError, match="numbered from 0"):
        read(table, range(1, 13))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_anndata_gives_x_or_a_layer_and_never_its_annotations(layout):
    import anndata

    truth = measurements()
    obs = pd.DataFrame({"PATIENT_ID": PATIENTS, "died": np.arange(12) % 2}, [f"well{number}" for number in range(12)])
    var = pd.DataFrame({"symbol": GENES}, [f"id{number}" for number in range(6)])
    data = anndata.AnnData(layout(truth.to_numpy()), obs, var, layers={"raw": layout(truth.to_numpy() + 1)})
    assert_holds(read(data), truth.set_axis(var.index, axis=1))
    assert_holds(read(data, layer="raw", feature="symbol"), truth + 1)


def test_a_clinical_frame_gives_what_its_file_gives(tmp_path):
    table = pd.DataFrame(
        {
            "AGE": pd.array([50, None, 7], "Int64"),
            "BMI": np.array([20.1, np.nan, 30], np.float32),
            "SMOKES": pd.array([True, False, None], "boolean"),
            "STAGE": pd.Categorical(["I", None, "II"]),
        }
    )
    expected = clinical_of(written(tmp_path, table.rename_axis("PATIENT_ID")))
    for frame in (table, table.rename_axis("who"), table.reset_index(names="PATIENT_ID")[::-1]):
        found = clinical_from_frames([frame], ClinicalSource(path="clinical"), "clinical")
        assert found.patients == expected.patients == ("0", "1", "2")
        assert all(found.column(name).values() == expected.column(name).values() for name in table)
