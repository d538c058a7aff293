"""`evaluate` and `read_task`, against the workflow and on data as notebooks hold it."""

import doctest
import re
import sys
import tempfile
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import anndata
import numpy as np
import pandas as pd
import pytest
from references import ROOT
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from studies import SMALL, environment, make_tables, result_bytes, snakemake, write_study

import omicsworth
from omicsworth import InputError, evaluate, load_model, read_task
from omicsworth.workflow.code_hash import PACKAGE

DIED = {"column": "STATUS", "positive": "dead", "negative": "alive"}
OPTIONS = {"negative_control": 1, "seed": 7, "cv": {"folds": 2, "repeats": 1, "inner_folds": 2}}


def evaluated(tables, **options):
    modalities = {
        "rna": {"data": tables["rna"], "kind": "expression"},
        "calls": {"data": tables["calls"], "kind": "copy_number"},
    }
    usual = {"predictors": ["AGE", "STAGE", "GRADE"], "task": DIED, "batch": "SITE", "names": ("c", "died")}
    return evaluate(clinical=tables["clinical"], modalities=modalities, **SMALL | usual | {"progress": False} | options)


@pytest.fixture(scope="module")
def results():
    return evaluated(make_tables())


def test_evaluate_gives_the_workflow_s_tables_predictions_and_model(tmp_path):
    write_study(tmp_path / "workflow", **OPTIONS)
    snakemake(tmp_path / "workflow")
    found = evaluated(make_tables(), output=tmp_path / "python/results", **OPTIONS)
    expected, saved = result_bytes(tmp_path / "workflow"), result_bytes(tmp_path / "python")
    for only_of_files in ("inputs.tsv", "died-shuffled1.tsv.gz"):
        del expected[only_of_files]
    assert len(expected) > 18
    assert {name: saved[name] for name in expected} == expected
    for name, table in {"tables/verdicts.tsv": found.verdicts, "predictions/c/died.tsv.gz": found.predictions}.items():
        written = pd.read_csv(tmp_path / "workflow/results" / name, sep="\t")
        pd.testing.assert_frame_equal(table, written, check_dtype=False, rtol=1e-5)
    new = make_tables(seed=1)
    for folder in ("workflow", "python"):
        model = load_model(tmp_path / folder / "results/models/c/died.model")
        pd.testing.assert_frame_equal(model.predict(new), found.model.predict(new))
    with pytest.raises(InputError, match="holds a run of the workflow"):
        found.save(tmp_path / "workflow/results")


def test_evaluate_writes_nothing_and_leaves_the_data_as_it_was(results, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    monkeypatch.setitem(sys.modules, "snakemake", None)
    tables = make_tables()
    found = evaluated(tables, n_jobs=1, progress=True)
    pd.testing.assert_frame_equal(found.predictions, results.predictions)
    assert list(tmp_path.iterdir()) == []
    assert all(table.equals(make_tables()[name]) for name, table in tables.items())
    assert "4/4" in capsys.readouterr().err


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_anndata_gives_the_results_of_a_data_frame(results, layout):
    tables = make_tables()
    for name in ("rna", "calls"):
        frame = tables[name]
        tables[name] = anndata.AnnData(layout(frame.to_numpy()), obs=frame[[]], var=frame.T[[]])
    pd.testing.assert_frame_equal(evaluated(tables).performance, results.performance)


@pytest.mark.parametrize("ids", [pd.RangeIndex(72), pd.Index(range(1001, 1073), name="patient")])
def test_integer_ids_work_and_come_back_as_integers(ids):
    tables = {name: table.set_axis(ids) for name, table in make_tables().items()}
    found = evaluated(tables)
    assert found.performance.query("model == 'best' and modalities == 'rna'")["auc"].item() > 0.95
    joined = found.predictions.join(tables["clinical"], on="patient")
    assert (joined["label"] == (joined["STATUS"] == "dead")).all()
    assert found.model.predict(tables)["probability"].notna().sum() == 72


@pytest.mark.filterwarnings("ignore:.*members of the training batches")
@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1), slice(1, None)])
@pytest.mark.parametrize("first_label", [0, 10])
def test_numbered_features_are_not_taken_for_numbered_patients(rows, first_label):
    tables = {name: table.reset_index(drop=True) for name, table in make_tables().items()}
    rna = tables["rna"].iloc[rows]
    numbered = tables | {"rna": rna.set_axis(range(first_label, first_label + 24), axis=1)}
    found = evaluated(numbered, final={"modalities": ["clinical", "rna"]})
    performance = found.performance.query("model == 'best' and modalities == 'rna'")
    assert performance["n"].item() == len(rna)
    assert performance["auc"].item() > 0.9
    scores = found.model.predict(numbered).set_index("patient")["score"]
    # These new patients have the numbers of features.
    few = {name: table.loc[[12, 13, 14, 15]] for name, table in numbered.items()}
    np.testing.assert_allclose(found.model.predict(few)["score"], scores.loc[12:15], rtol=0, atol=1e-9)


def test_a_frame_with_named_patients_in_its_columns_is_read_as_such(results):
    tables = make_tables()
    pd.testing.assert_frame_equal(evaluated(tables | {"rna": tables["rna"].T}).performance, results.performance)


def test_the_manual_s_own_learners_are_fitted():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    [code] = [block for block in blocks if "learners=" in block]
    names = {
        "omicsworth": SimpleNamespace(evaluate=lambda _, **options: evaluated(make_tables(), **options)),
        "HistGradientBoostingClassifier": partial(HistGradientBoostingClassifier, max_iter=2),
        "pipeline": make_pipeline(SVC()),
    }
    exec(code, names)
    assert {"all_boosting", "all_my_svc"} <= set(names["results"].performance["model"])


def test_results_show_their_answers_and_write_a_report_that_needs_no_file(results, tmp_path):
    for summary in (repr(results), results._repr_html_()):
        assert "rna adds to the clinical data" in summary
        assert "72 patients, 24 of them positive" in summary
    results.performance["auc"] = -1.0
    page = results.report(tmp_path / "report.html").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert page.count("<img") >= 6
    assert not re.search(r"figures/c|died\.model", page)
    assert "AUC -1" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocl": "quick"}, 'protocl: this key is unknown. Did you mean "protocol"'),
        ({"predictors": ["AEG"]}, 'there is no column "AEG"'),
        ({"task": DIED | {"negative": "living"}}, '48 patients have "alive"'),
        ({"final": {"model": "compact"}}, "is not fitted"),
        ({"names": ("my cohort", "died")}, "should match pattern"),
        ({"names": "blca"}, "`names` is 'blca'"),
        ({"names": "ab"}, "`names` is 'ab'"),
        ({"n_jobs": 0}, "`n_jobs` is 0"),
        ({"n_jobs": "all"}, "`n_jobs` is 'all'"),
    ],
)
def test_mistakes_are_input_errors(options, message):
    with pytest.raises(InputError, match=message):
        evaluated(make_tables(), **options)


def test_an_assay_needs_its_kind():
    tables = make_tables()
    with pytest.raises(InputError, match='modality "rna" must be'):
        evaluate(clinical=tables["clinical"], modalities={"rna": tables["rna"]}, task=DIED)


def test_read_task_gives_the_analysed_patients_values_as_they_were_written(tmp_path):
    tables = make_tables()
    tables["rna"] = tables["rna"].iloc[2:]
    data = read_task(write_study(tmp_path, tables), "c", "died")
    clinical = tables["clinical"].iloc[2:]
    assert data.outcome.to_dict() == (clinical["STATUS"] == "dead").to_dict()
    assert data.clinical.astype(object).to_dict() == clinical[["AGE", "GRADE", "STAGE"]].to_dict()
    for name in ("rna", "calls"):
        expected = tables[name].loc[clinical.index]
        pd.testing.assert_frame_equal(data.assays[name], expected, check_dtype=False, check_names=False)
    assert data.left_out.to_dict() == {"P-000": "no rna data", "P-001": "no rna data"}
    with pytest.raises(InputError, match='Did you mean "c/died"'):
        read_task(tmp_path / "study.yaml", "c", "dead")


def test_every_public_name_has_an_example():
    names = set(omicsworth.__all__) - {"InputError"}
    assert [name for name in names if ">>>" not in getattr(omicsworth, name).__doc__] == []


@pytest.mark.parametrize(
    "path", [path for path in sorted(PACKAGE.rglob("*.py")) if ">>>" in path.read_text()], ids=lambda path: path.stem
)
def test_the_docstrings_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", environment()["PATH"])
    module = import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


def test_the_readme_s_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = make_tables()
    tables["clinical"]["STATUS"] = tables["clinical"]["STATUS"].replace("dead", "died")
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert len(code.splitlines()) <= 10
    exec(
        code,
        {
            "clinical": tables["clinical"],
            "rna": tables["rna"],
            "new_clinical": tables["clinical"],
            "new_rna": tables["rna"],
        },
    )
    assert (tmp_path / "report.html").exists()
