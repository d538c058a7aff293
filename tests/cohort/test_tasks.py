"""Clinical tables, outcomes and predictors."""

import numpy as np
import pandas as pd
import pytest
from references import outside
from studies import Loaded, edit_study, make_tables, write_study

from omicsworth.cohort.labelling import matches
from omicsworth.errors import InputError
from omicsworth.readers.clinical import Column
from omicsworth.readers.clinical_file import read_clinical
from omicsworth.study.fields import Matcher
from omicsworth.study.sources import ClinicalSource

DIED = {"column": "STATUS", "positive": "dead", "negative": "alive"}


def load(tmp_path, columns=None, task=DIED, clinical=None, tables=None):
    tables = tables or make_tables()
    for name, values in (columns or {}).items():
        tables["clinical"][name] = np.resize(np.array(values, object), 72)
    clinical = {"path": "clinical.tsv", "predictors": ["AGE"]} | (clinical or {})
    return Loaded(write_study(tmp_path, tables, {"tasks": {"died": task}, "clinical": clinical})).task


def clinical_table(tmp_path, *texts):
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_text(text)
    return read_clinical([tmp_path / f"{number}.txt" for number in range(len(texts))], ClinicalSource(path="x"))


@pytest.mark.parametrize(
    ("matcher", "matched"),
    [
        ("Stage I*", ["Stage I", "STAGE IA", "stage  ib"]),
        (["Stage II*", "Stage IV"], ["Stage IIA", "Stage IV"]),
        ("Stage *", ["Stage I", "STAGE IA", "stage  ib", "Stage IIA", "Stage IIIC", "Stage IV"]),
        ("N0*", ["N0 (i-)"]),
        ("T*", ["T1c", "T10", "true"]),
        ("T1*", ["T1c"]),
        (True, ["1", "1.0", "true", "YES"]),
        ({"above": 1, "at_most": 2.5}, ["2.5"]),
    ],
)
def test_values_patterns_and_limits(matcher, matched):
    cells = (
        "Stage I",
        "STAGE IA",
        "stage  ib",
        "Stage IIA",
        "Stage IIIC",
        "Stage IV",
        "Stage X",
        "N0 (i-)",
        "NX",
        "T1c",
        "T10",
        "TX",
        "1",
        "1.0",
        "true",
        "YES",
        "2.5",
        "3",
        "NA",
    )
    assert np.array(cells)[matches(Column("f", "c", ".", cells), Matcher.model_validate(matcher))].tolist() == matched


def test_missing_values_and_real_categories():
    column = Column("f", "c", ".", ("", "NA", "NaN", "[Not Available]", "[Discrepancy]", "Inf", "None", "-", "TX"))
    assert column.values() == [""] * 6 + ["none", "-", "tx"]


def test_an_accent_is_one_letter_however_it_was_typed():
    assert len(set(Column("f", "c", ".", ("Z\u00fcrich", "Zu\u0308rich")).values())) == 1


def test_files_are_joined_on_the_id_with_the_primary_sample(tmp_path):
    patients = "#Identifier\tAge\tNote\n#1\t1\t1\nPATIENT_ID\tAGE\tNOTE\nb\t50\t#NAME? x\n\na\t60\n"
    samples = (
        "SAMPLE_ID,PATIENT_ID,SAMPLE_TYPE,GRADE\ns1,A,Metastasis,3\ns2,A,Primary,1\ns3,B,Primary,2\ns4,c,Cell line,3\n"
    )
    table = clinical_table(tmp_path, patients, samples)
    assert [table.column(name).cells for name in ("AGE", "grade", "NOTE")] == [
        ("60", "50", ""),
        ("1", "2", ""),
        ("", "#NAME? x", ""),
    ]
    assert table.without_sample == ("c",)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["PATIENT_ID,AGE\na,1\na,2\n"], 'column AGE: "a" has rows that differ'),
        (["PATIENT_ID,AGE\na,1\n,2\n"], "line 3: the row has no PATIENT_ID"),
        (["PATIENT,AGE\na,1\n"], 'no id column "PATIENT_ID". Did you mean "PATIENT"'),
        (["PATIENT_ID,AGE\na,1\nb,2\nc,3,4\n"], "line 4: 3 cells"),
        (["PATIENT_ID,AGE\na,1\n", "PATIENT_ID,AGE\na,2\n"], "column AGE: a second column of this name"),
    ],
)
def test_ambiguous_clinical_tables_are_refused(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        clinical_table(tmp_path, *texts).column("AGE")


def test_an_unlisted_outcome_value_is_named_and_can_be_excluded(tmp_path):
    status = {"STATUS": [" DEAD", "alive", "Alive", "lost", "NA", "dead"]}
    with pytest.raises(
        InputError, match=r'clinical.tsv, column STATUS: 12 patients have "lost", which task "died" lists as neither'
    ):
        load(tmp_path, status)
    task = load(tmp_path, status, DIED | {"exclude": "lost"})
    assert (len(task.outcome.labels), task.outcome.labels.sum()) == (48, 24)
    assert {reason: len(patients) for reason, patients in task.left_out.items()} == {
        "STATUS is excluded": 12,
        "STATUS is missing": 12,
    }


def test_survival_at_a_horizon(tmp_path):
    cases = [
        ("dead", 10),
        ("dead", 36),
        ("dead", 50),
        ("alive", 36),
        ("alive", 90),
        ("alive", 35.9),
        ("dead", "NA"),
        ("dead", -1),
    ]
    task = load(
        tmp_path,
        dict(zip(("STATUS", "MONTHS"), zip(*cases, strict=True), strict=True)),
        DIED | {"time": "MONTHS", "horizon": 36},
    )
    assert task.outcome.labels.tolist() == [1, 1, 0, 0, 0] * 9
    assert {reason: len(patients) for reason, patients in task.left_out.items()} == {
        "MONTHS is missing": 9,
        "MONTHS is negative": 9,
        "censored before the horizon": 9,
    }


def test_row_filters_and_the_overlap_of_modalities(tmp_path):
    tables = make_tables()
    tables["rna"], tables["calls"] = tables["rna"].iloc[4:], tables["calls"].iloc[2:-3]
    task = load(tmp_path, {"ARM": ["x"] * 71 + ["y"]}, DIED | {"where": {"ARM": "x"}}, tables=tables)
    assert task.patients == tuple(tables["clinical"].index[4:69])
    assert task.overlap == {"calls": (67, 2), "rna": (67, 2)}
    assert task.rows["calls"].tolist() == list(range(2, 67))


def test_predictor_types_are_inferred_or_declared(tmp_path):
    columns = {"CLUSTER": [1, 2, "4ER+", 10], "STAGE": ["low", "High", "mid", ""], "SIZE": [1.5, "NA", 3]}
    declared = {"predictors": list(columns), "types": {"STAGE": ["low", "mid", "high"]}, "fill": {"SIZE": 0}}
    task = load(tmp_path, columns, clinical=declared)
    assert [(predictor.name, predictor.type) for predictor in task.predictors] == [
        ("CLUSTER", "nominal"),
        ("SIZE", "number"),
        ("STAGE", "ordinal"),
    ]
    np.testing.assert_array_equal(task.clinical[:4], [[0, 1.5, 0], [1, 0, 2], [2, 3, 1], [3, 1.5, np.nan]])
    assert len(load(tmp_path, columns, clinical=declared | {"drop_incomplete": True}).patients) == 54


@pytest.mark.parametrize("ages", [[*range(40, 75), ">89"], [50, 60, 70, ">89"]])
def test_text_in_a_continuous_column_is_an_error_and_not_categories(tmp_path, ages):
    with pytest.raises(InputError, match=r'column AGE: \d+ patients have ">89" among numbers'):
        load(tmp_path, {"AGE": ages})


def test_a_class_too_small_is_refused_with_what_would_work(tmp_path):
    tables = make_tables()
    tables["clinical"]["STATUS"] = ["dead"] * 4 + ["alive"] * 68
    with pytest.raises(
        InputError, match=r"4 positive and 68 negative patients, too few for 5 folds. `cv: \{folds: 4\}` would work"
    ):
        Loaded(write_study(tmp_path, tables, cv={"folds": 5}))


def test_the_outcome_cannot_land_among_the_features(tmp_path):
    tables = make_tables()
    tables["rna"]["status"] = np.arange(72) % 3 == 0
    with pytest.raises(InputError, match='"status" defines task "died"'):
        load(tmp_path, tables=tables | {"rna": tables["rna"].astype(float)})


def test_proxies_and_informative_gaps_are_flagged_and_a_clean_cohort_is_not(tmp_path):
    assert load(tmp_path).warnings == ()
    columns = {"CAUSE": ["cancer", "none", "none"], "SIZE": ["", 1.5, 2.5]}
    warnings = load(tmp_path, columns, clinical={"predictors": list(columns)}).warnings
    assert [text[:21] for text in warnings] == ["CAUSE alone gives an ", "Whether SIZE is missi"]


@pytest.mark.parametrize(
    ("study", "files", "task", "expected"),
    [
        (
            "tcga_blca/blca_tcga_pub_2017",
            ["rna_zscores", "cna", "rppa", "mirna_rpm"],
            {"column": "OS_STATUS", "positive": "1:*", "negative": "0:*"},
            307,
        ),
        (
            "metabric/brca_metabric",
            ["expression_zscores"],
            {
                "column": "VITAL_STATUS",
                "positive": "Died of Disease",
                "negative": "Living",
                "exclude": "Died of Other Causes",
            },
            1423,
        ),
    ],
)
def test_real_cohorts_have_their_known_sizes(tmp_path, study, files, task, expected):
    folder, path = outside(f"data/{study}"), write_study(tmp_path)
    modalities = {name: {"path": str(folder.parent / f"{name}.tsv.gz"), "kind": "other"} for name in files}
    edit_study(
        path,
        lambda options: options.update(
            cohorts={"c": {"clinical": {"path": str(folder)}, "modalities": modalities, "tasks": {"died": task}}}
        ),
    )
    assert len(Loaded(path).task.patients) == expected


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%b %d, %Y", "%d%b%Y", "%B %Y", "%Y-%m-%d %H:%M:%S"])
def test_dates_are_no_categories(tmp_path, form):
    dates = pd.date_range("2015-01-05", periods=54, freq="35D").strftime(form)
    with pytest.raises(InputError, match="column SEEN holds 54 different dates"):
        load(tmp_path, {"SEEN": dates}, clinical={"predictors": "SEEN"})


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([*range(20, 40), 999], "999"),
        ([1, 2, 3, -9], "-9"),
        ([*range(40, 80), -1], "-1"),
        ([0, 1, 1, 0, 99], "99"),
        ([*range(40, 80), 99], None),
        ([*range(100, 900, 20), 999], None),
        ([*range(-12, 12)], None),
        ([-1, 0, 1], None),
    ],
)
def test_only_a_plain_code_stops_the_study(tmp_path, values, code):
    clinical = {"predictors": "LEVEL"}
    if code:
        with pytest.raises(InputError, match=rf"`missing: {{LEVEL: \[{code}\]}}`"):
            load(tmp_path, {"LEVEL": values}, clinical=clinical)
        clinical["missing"] = {"LEVEL": []}
    assert set(load(tmp_path, {"LEVEL": values}, clinical=clinical).clinical[:, 0]) == set(values)
