"""Matrices as people save them."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest

from omicsworth.core.arrays import as_floats
from omicsworth.errors import InputError
from omicsworth.readers import limits, spool, text_block
from omicsworth.readers.assay_file import read_assay
from omicsworth.readers.locations import Files
from omicsworth.readers.roster import Roster, Sample
from omicsworth.study.sources import ModalitySource

PATIENTS = ["1-A", "P-2", "p3"]


def read(tmp_path, content, patients=PATIENTS, samples=None, sequenced=None, **options):
    path = tmp_path / "assay.txt"
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    source = ModalitySource(**{"path": "assay.txt", "kind": "other"} | options)
    return read_assay(Files([path], sequenced), source, Roster(patients, samples or {}, ["primary"]), ["PATIENT_ID"])


def frame(assay):
    return pd.DataFrame(as_floats(assay.values, np.float32), list(assay.patients), list(assay.features))


def write_in_a_random_dialect(table, path, rng):
    table = table.sample(frac=1, random_state=rng).sample(frac=1, axis=1, random_state=rng)
    spelling = rng.choice(
        [str, str.lower, " {} ".format, lambda label: re.sub(r"^(?=\d)", "X", label).replace("-", ".")]
    )
    table = table.rename(index=spelling)
    table = table.T if rng.random() < 0.5 else table
    table.index.name = rng.choice([None, "id"])
    form = rng.choice(["text"] * 6 + ["xlsx", "parquet"])
    if form == "parquet":
        return table.to_parquet(path)
    if form == "xlsx":
        with path.open("wb") as file:
            return table.to_excel(file, startrow=rng.integers(3), startcol=rng.integers(2), engine="openpyxl")
    separator, decimal = [("\t", "."), (",", "."), (";", ","), (";", "."), ("\t", ",")][rng.integers(5)]
    text = table.to_csv(
        sep=separator, decimal=decimal, na_rep=rng.choice(["", "NA", "NaN", "[Not Available]", "Inf", "#N/A"]),
        quoting=int(rng.integers(2)), index_label=False if rng.random() < 0.3 else None,
    )  # fmt: skip
    title = rng.choice(["", "# exported; by hand, 2024\n#\n", "Expression values\n\n", f"Table 1{separator * 3}\n"])
    text = (title + text + rng.choice(["", "\n", f"{separator * table.shape[1]}\n"])).replace(
        "\n", rng.choice(["\n", "\r\n", "\r"])
    )
    content = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return path.write_bytes(gzip.compress(content) if rng.random() < 0.3 else content)


@pytest.mark.parametrize("seed", range(150))
def test_any_dialect_gives_the_same_arrays(tmp_path, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(text_block, "BLOCK_CHARACTERS", rng.choice([30, 10_000]))
    monkeypatch.setattr(spool, "HELD_BYTES", rng.choice([100, 10_000]))
    patients, features = [*PATIENTS, *(f"Q-{number}" for number in range(7))], ["A#1", "Bé", "C, d", "E µg", *"FGHIJ"]
    table = pd.DataFrame(rng.normal(0, 500, (10, 9)).round(4), patients, features).mask(rng.random((10, 9)) < 0.1)
    table["F"] = rng.integers(0, 3, 10)
    write_in_a_random_dialect(table, tmp_path / "assay.txt", rng)
    pd.testing.assert_frame_equal(frame(read(tmp_path, None, patients)), table.astype(np.float32))


@pytest.mark.parametrize(
    "text",
    [
        '"X1.A" "P.2" "p3"\n"a" 1 2 3\n"b" 4 5 6\n',
        '"","gene","X1.A","P.2","p3"\n"1","a",1,2,3\n"2","b",4,5,6\n',
        ",id,a,b\n0,1-A,1,4\n1,P-2,2,5\n2,p3,3,6\n",
        "gene\t\t1-A\tP-2\tp3\t\n\na\t\t1\t2\t3\t\nb\t\t4\t5\t6\t\n",
        "#gene\t1-A\tP-2\tp3\na\t1\t2\t3\nb\t4\t5\t6\n# the end\n",
        "1-A\tP-2\tp3\tgene\n1\t2\t3\ta\n4\t5\t6\tb\n5\t7\t9\tTotal\n",
        "a\tb\tPATIENT_ID\n1\t4\t1-A\n2\t5\tP-2\n3\t6\tp3\n",
        "gene\t1-A\tP-2\tp3\nComposite Element REF\tbeta\tbeta\tbeta\na\t1\t2\t3\nb\t4\t5\t6\n",
    ],
)
def test_layouts_of_r_pandas_and_spreadsheets(tmp_path, text):
    assay = read(tmp_path, text)
    assert (assay.features, assay.values.tolist(), assay.values.dtype) == (
        ("a", "b"),
        [[1, 4], [2, 5], [3, 6]],
        np.int8,
    )


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("1,234.5\t1,000\t0.25", [1234.5, 1000, 0.25]),
        ("1.234,5\t1.000\t0,25", [1234.5, 1000, 0.25]),
        ("−1\t1e-2\t +3 ", [-1, 0.01, 3]),
    ],
)
def test_numbers_as_spreadsheets_show_them(tmp_path, row, expected):
    np.testing.assert_allclose(read(tmp_path, f"gene\t1-A\tP-2\tp3\na\t{row}\n").values[:, 0], expected, rtol=1e-6)


def test_numbers_in_any_notation_equal_python_s_own_reading(tmp_path, rng):
    numbers = rng.normal(size=600) * 10.0 ** rng.integers(-35, 35, 600)
    cells = [format(number, rng.choice(["", "g", ".3E", ".30f", "+.17g"])) for number in numbers.tolist()] + [
        "1.",
        ".5",
        "-.5e1",
        "007",
    ]
    text = "gene\tp3\n" + "".join(f"g{row:03}\t{cell}\n" for row, cell in enumerate(cells))
    np.testing.assert_array_equal(read(tmp_path, text).values[0], np.array(list(map(float, cells)), np.float32))
    for cell in ("1e", "e5", "1.2.3", "1-2", "-.", "5 x"):
        with pytest.raises(InputError, match="is not a number"):
            read(tmp_path, f"gene\t1-A\tp3\na\t1.5\t{cell}\n")


def test_annotations_are_counted_and_awkward_gene_names_kept_apart(tmp_path):
    names = ["A\t1", "A\t2", "B\t", "B\t", "\t7", "2-Mar\t8"]
    text = "Hugo_Symbol\tEntrez_Gene_Id\tband\t1-A\tP-2\tp3\n" + "".join(
        f"{name}\t1p\t{row}\t0\t0\n" for row, name in enumerate(names)
    )
    assay = read(tmp_path, text)
    assert frame(assay).iloc[0].to_dict() == {"A|1": 0, "A|2": 1, "B": 2, "B#2": 3, "unnamed|7": 4, "2-Mar": 5}
    assert [len(names) for _, names in sorted(assay.notes.items())] == [2, 1, 4, 1]
    assert read(tmp_path, "id\tmachine\ta\n1-A\tHiSeq\t1\np3\tGA\t2\n").notes == {"annotations": ("machine",)}


def test_barcodes_give_each_patient_one_primary_sample(tmp_path):
    labels = [
        "TCGA-AA-0001-11A",
        "TCGA-AA-0001-01B-11R",
        "tcga.aa.0001.01a.11r",
        "TCGA-AA-0002-06A",
        "TCGA-AA-0003-01",
        "TCGA-ZZ-0009-01",
    ]
    text = "id\ta\n" + "".join(f"{label}\t{row}\n" for row, label in enumerate(labels))
    assay = read(tmp_path, text, [f"TCGA-AA-000{number}" for number in (1, 2, 3)])
    assert frame(assay)["a"].to_dict() == {"TCGA-AA-0001": 2, "TCGA-AA-0003": 4}
    assert sorted(assay.set_aside.values()) == [
        "a further sample of the same patient",
        "a metastasis sample",
        "a normal sample",
        "not in the clinical table",
    ]


def test_a_sample_table_maps_samples_to_patients(tmp_path):
    samples = {"s1": Sample("p3", "normal"), "s2": Sample("p3", "primary"), "s3": Sample("P-2", "primary")}
    assert frame(read(tmp_path, "gene\ts1\ts2\ts3\na\t1\t2\t3\n", samples=samples))["a"].to_dict() == {
        "P-2": 3,
        "p3": 2,
    }


def test_leading_zeros_match_unless_patients_would_merge(tmp_path):
    assert frame(read(tmp_path, "id\ta\n7\t1.5\n8\t2.5\n", ["007", "008"]))["a"].to_dict() == {"007": 1.5, "008": 2.5}
    assert frame(read(tmp_path, "id\ta\n7\t1.5\n07\t2.5\n", ["07", "7"]))["a"].to_dict() == {"07": 2.5, "7": 1.5}
    with pytest.raises(InputError, match='"7" could be any of "007", "07"'):
        read(tmp_path, "id\ta\n7\t1\n", ["07", "007"])


def test_ids_on_both_sides_need_the_user_s_word(tmp_path):
    text = "id\t1\t2\n1\t0.5\t1.5\n2\t2.5\t3.5\n"
    with pytest.raises(InputError, match="patients_in"):
        read(tmp_path, text, ["1", "2"])
    assert read(tmp_path, text, ["1", "2"], patients_in="columns").values.tolist() == [[0.5, 2.5], [1.5, 3.5]]


def test_a_wide_table_is_split_by_ranges_and_patterns(tmp_path):
    text = "id,age,a,b,c,a_mut,b_mut\n1-A,>89,1,2,3,0,H178P\np3,50,4,5,6,R80Q,WT\n"
    assert read(tmp_path, text, columns="a..c", exclude_columns="b").features == ("a", "c")
    assert read(tmp_path, text, columns="*_mut", kind="mutation").values.tolist() == [[0, 1], [1, 0]]


def test_a_maf_has_no_silent_variants_and_unsequenced_patients_are_absent(tmp_path):
    maf = (
        "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\nTP53\tMissense_Mutation\t1-A\n"
        "TP53\tSilent\tP-2\nTTN\tSilent\t1-A\n"
    )
    expected = {"TP53": {"1-A": 1, "P-2": 0}}
    assert frame(read(tmp_path, "#version 2.4\n" + maf)).to_dict() == expected
    expected["TP53"]["p3"] = 0
    assert frame(read(tmp_path, "#Sequenced_Samples: 1-A P-2 p3\n" + maf)).to_dict() == expected
    (tmp_path / "cases.txt").write_text("stable_id: x\ncase_list_ids: 1-A\tp3\n")
    assert frame(read(tmp_path, maf, sequenced=tmp_path / "cases.txt")).to_dict() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        ("<!DOCTYPE html><html>404</html>", "web page"),
        ("", "is empty"),
        (bytes(range(256)), "not a table"),
        (gzip.compress(b"id\ta\n" + b"p3\t1\n" * 1000)[:-20], "cut off"),
        ("gene\t1-A\tp3\na\t1\t2\nb\t3\t4\nc\t5", "line 4: 2 cells, but the header has 3"),
        ("gene\t1-A\tp3\na\t1\t<0.1\n", 'line 2, column p3: "<0.1" is not a number'),
        ("gene\t1-A\tp3\na\t1,234\t2\n", '"1,234" is not a number'),
        ("gene\tx\ty\na\t1\t2\n", "no patient of the clinical table"),
        ("id\ta\np3\t1\np3\t2\n", '"p3" appears 2 times with different values'),
        ('id,a\n"p3,1\nP-2,2\n', "line 2: a quote"),
        ("1-A\tp3\n1\t2\n", "no column of feature names"),
        ("id\ta\n", "no rows of data"),
    ],
)
def test_bad_files_are_named_with_their_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as raised:
        read(tmp_path, content)
    assert "assay.txt" in str(raised.value)


def test_inputs_past_the_limits_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="more than 50,000 patients"):
        read(tmp_path, "id\ta\np3\t1\n" + "".join(f"q{number}\t1\n" for number in range(50_001)))
    with pytest.raises(InputError, match="more than 5,000,000 columns"):
        read(tmp_path, "id" + "\tg" * 5_000_001 + "\np3" + "\t1" * 5_000_001)
    monkeypatch.setattr(limits, "MOST_LINE_CHARACTERS", 1000)
    with pytest.raises(InputError, match="characters in one line"):
        read(tmp_path, gzip.compress(b"1" * 5000))
