"""One small study through Snakemake, and what each kind of change to it reruns."""

import hashlib
import os
import shutil
import time

import pandas as pd
import pytest
from references import ROOT
from sklearn.metrics import matthews_corrcoef, roc_auc_score
from studies import command, edit_study, make_tables, planned_jobs, result_bytes, snakemake, table, write_study

from omicsworth.core import storage
from omicsworth.readers.locations import file_hash
from omicsworth.workflow import stamps

FOLD = "results/folds/c/died/r01/f2"
TAIL = {"aggregate": 1, "save_model": 1, "compare": 1, "report": 1}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns") / "a folder with spaces"
    write_study(folder)
    snakemake(folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    """A copy without `.snakemake`, so nothing here relies on Snakemake's memory."""
    return shutil.copytree(finished, tmp_path / "moved study", ignore=shutil.ignore_patterns(".snakemake"))


def test_the_tables_have_the_public_columns_and_follow_from_the_predictions(finished):
    performance, verdicts = table(finished, "performance"), table(finished, "verdicts")
    predictions = pd.read_csv(finished / "results/predictions/c/died.tsv.gz", sep="\t")
    assert " ".join(performance) == "cohort task model family modalities n auc auc_low auc_high mcc accuracy"
    assert " ".join(verdicts) == "cohort task question modalities baseline delta_auc low high p p_adjusted verdict"
    assert " ".join(predictions) == "patient repeat fold model modalities label score probability predicted"
    assert list(performance.query("model == 'best'")["modalities"]) == [
        "clinical",
        "calls",
        "rna",
        "clinical+calls",
        "clinical+rna",
        "clinical+calls+rna",
    ]
    assert list(verdicts["question"]) == ["added_value"] * 2 + ["integration"] + ["assay"] * 2
    for row in performance.itertuples():
        folds = [
            own for _, own in predictions.query("model == @row.model and modalities == @row.modalities").groupby("fold")
        ]
        assert row.auc == pytest.approx(sum(roc_auc_score(own["label"], own["score"]) for own in folds) / 3, abs=1e-6)
        assert row.mcc == pytest.approx(
            sum(matthews_corrcoef(own["label"], own["predicted"]) for own in folds) / 3, abs=1e-6
        )


def test_a_moved_study_or_a_touched_input_reruns_nothing(folder):
    (folder / "rna.tsv").touch()
    assert planned_jobs(folder) == {}


def test_changed_content_reruns_what_depends_on_it_even_with_an_old_date(folder):
    path = folder / "rna.tsv"
    path.write_text(path.read_text().replace("0.1", "0.2"))
    shutil.copystat(folder / "clinical.tsv", path)
    jobs = planned_jobs(folder)
    assert (jobs["ingest"], jobs["fit_models"], "ingest_clinical" in jobs) == (1, 4, False)


def test_more_repeats_run_only_the_new_folds(folder):
    edit_study(folder / "study.yaml", lambda study: study["cv"].update(repeats=2))
    assert (
        planned_jobs(folder)
        == {"freeze_settings": 3, "normalize": 1, "select_features": 3, "fit_models": 3, "integrate_models": 3} | TAIL
    )


def test_the_margin_and_the_title_refit_nothing(folder):
    edit_study(folder / "study.yaml", lambda study: study.update(verdict={"margin": 0.05}, title="Mine"))
    assert planned_jobs(folder) == {"freeze_settings": 2, "compare": 1, "report": 1}


def test_changed_code_reruns_the_stages_that_use_it(folder, tmp_path):
    source = shutil.copytree(ROOT / "src", tmp_path / "src")
    with (source / "omicsworth/integration/combiners.py").open("a") as file:
        file.write("# changed\n")
    assert planned_jobs(folder, PYTHONPATH=str(source)) == {"freeze_settings": 1, "integrate_models": 4} | TAIL


def test_going_back_to_earlier_options_redoes_the_stage_and_mixtures_are_refused(folder, finished):
    original = (folder / "study.yaml").read_text()
    edit_study(folder / "study.yaml", lambda study: study.update(models={"late": ["best_k", "nnls"]}))
    assert planned_jobs(folder) == {"freeze_settings": 4, "integrate_models": 4} | TAIL
    snakemake(folder, "--forcerun", f"{FOLD}/scores.h5", "--", f"{FOLD}/scores.h5")
    other_version = (folder / FOLD / "scores.h5").read_bytes()
    shutil.rmtree(folder / ".snakemake")
    (folder / "study.yaml").write_text(original)
    snakemake(folder, cores=1)
    assert result_bytes(folder) == result_bytes(finished)
    (folder / FOLD / "scores.h5").write_bytes(other_version)
    assert "come from different versions of c/died/integrate_models" in snakemake(folder, expect=1)
    assert f"outdated: {FOLD}/scores.h5" in command(folder, "omicsworth", "status", "study.yaml", expect=1)


def test_naming_a_fold_runs_that_fold_alone(folder):
    shutil.rmtree(folder / FOLD)
    shutil.rmtree(folder / "results/folds/c/died/r01/f3")
    assert planned_jobs(folder, "--", f"{FOLD}/scores.h5") == {
        "select_features": 1,
        "fit_models": 1,
        "integrate_models": 1,
    }


def test_a_truncated_fold_is_named_and_the_command_that_status_prints_repairs_it(folder, finished):
    path = folder / FOLD / "scores.h5"
    path.write_bytes(path.read_bytes()[:5000])
    assert f"{FOLD}/scores.h5 is damaged" in snakemake(folder, expect=1)
    printed = command(folder, "omicsworth", "status", "study.yaml", expect=1)
    rerun = printed.partition(f"damaged: {FOLD}/scores.h5")[2].partition("rerun: ")[2].partition("\n")[0]
    command(folder, "sh", "-c", rerun)
    command(folder, "omicsworth", "run", "study.yaml")
    assert result_bytes(folder) == result_bytes(finished)
    assert "The report is" in command(folder, "omicsworth", "status", "study.yaml")


def test_the_workflow_works_as_a_module(folder):
    (folder / "Snakefile").write_text(
        f'configfile: "study.yaml"\nmodule worth:\n    snakefile: "{ROOT / "Snakefile"}"\n    config: config\nuse '
        "rule * from worth as worth_*\n"
    )
    (folder / FOLD / "scores.h5").unlink()
    command(folder, "snakemake", "--cores", "1", "--", f"{FOLD}/scores.h5")
    assert (folder / FOLD / "scores.h5").exists()


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        (lambda study: study.update(sede=1), 2, 'sede: this key is unknown. Did you mean "seed"?'),
        (lambda study: study["cohorts"]["c"]["clinical"].update(path="gone.tsv"), 2, "gone.tsv does not exist"),
        (
            lambda study: study["cohorts"]["c"]["tasks"]["died"].update(column="STATSU"),
            1,
            'there is no column "STATSU"',
        ),
        (lambda study: study["cv"].update(folds=30), 1, "24 positive and 48 negative patients, too few for 30 folds"),
    ],
)
def test_mistakes_stop_with_a_plain_message_before_any_fit(tmp_path, change, code, message):
    edit_study(write_study(tmp_path), change)
    printed = snakemake(tmp_path, expect=code)
    assert message in printed
    assert "Traceback" not in printed
    assert not list(tmp_path.rglob("base.h5"))


def test_an_input_that_is_edited_while_its_job_waits_is_not_stored_as_the_planned_one(folder, finished):
    path, original = folder / "rna.tsv", (folder / "rna.tsv").read_text()
    (folder / "results/data/c/rna.h5").unlink()
    # `onstart` runs after the study is planned, and before any job.
    edit = f'Path("rna.tsv").write_text({original.replace("0.1", "0.9")!r})'
    (folder / "Snakefile").write_text(f'include: "{ROOT / "Snakefile"}"\nonstart:\n    {edit}\n')
    words = "snakemake", "--configfile", "study.yaml", "--cores", "1", "--", "results/data/c/rna.h5"
    assert "rna.tsv changed after the study was planned" in command(folder, *words, expect=1)
    path.write_text(original)
    snakemake(folder)
    assert result_bytes(folder) == result_bytes(finished)


@pytest.mark.parametrize("last_step", ["freeze_settings", "ingest"])
def test_a_run_that_resumes_after_another_folder_has_used_its_output_redoes_that_folder_s_results(tmp_path, last_step):
    options = {"output": str(tmp_path / "results"), "cv": {"folds": 2, "repeats": 1, "inner_folds": 2}}
    for name, seed in (("a", 0), ("b", 1)):
        tables = make_tables()
        write_study(tmp_path / name, {"clinical": tables["clinical"], "rna": make_tables(seed)["rna"]}, **options)
    target = tmp_path / "results/folds/c/died/r01/normalization.h5"

    def run_and_read(name):
        snakemake(tmp_path / name, "--until", "normalize")
        return storage.read_lineage(target)

    of_a = run_and_read("a")
    assert run_and_read("b") != of_a
    snakemake(tmp_path / "a", "--until", last_step)
    assert run_and_read("a") == of_a


def test_a_large_input_that_is_swapped_for_one_of_the_same_size_and_date_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setenv("OMICSWORTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(stamps, "SETTLED_SECONDS", 0.02)
    path, hashed = tmp_path / "large.tsv", []
    monkeypatch.setattr(stamps, "file_hash", lambda path: hashed.append(path) or file_hash(path))
    for letter in (b"a", b"b"):
        content = letter * 101_000_000
        path.write_bytes(content)
        os.utime(path, (1e9, 1e9))
        time.sleep(0.05)
        assert stamps.stamp(path) == stamps.stamp(path) == hashlib.sha256(content).hexdigest()
    assert len(hashed) == 2, "each version is read once"
