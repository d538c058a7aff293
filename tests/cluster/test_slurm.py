"""Through a real SLURM on loopback. `.ci/run` starts one; elsewhere, run `tests/cluster/local-slurm up` as root."""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from references import ROOT
from studies import command, edit_study, environment, result_bytes, snakemake, write_study

# Never a user's own cluster: these tests cancel jobs and close partitions.
pytestmark = pytest.mark.skipif(
    not (Path("/etc/slurm/slurm.conf").resolve().parent / ".local-slurm").exists()
    and not os.environ.get("CI_NEEDS_SLURM"),
    reason="the throwaway cluster is not running: tests/cluster/local-slurm up",
)
QUICK = [
    "--profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "2",
    "--latency-wait",
    "3",
]
FOLDS = Path("results/folds/c/died/r01")
# Python runs this at start-up. A job that is about to finish a fold obeys, once, the file `fault` in that fold.
FAULTS = """
import os, pathlib, sys, time

def misbehave(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("/scores.h5"):
        fault = pathlib.Path(arguments[1]).with_name("fault")
        if fault.exists():
            kind = fault.read_text()
            fault.unlink()
            fault.with_name("job").write_text(os.environ["SLURM_JOB_ID"])
            ballast = b"x" * (1_300_000_000 if kind == "memory" else 0)
            time.sleep(240)

sys.addaudithook(misbehave)
"""


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return value


@contextmanager
def controller(folder, *options):
    (folder / "hooks").mkdir(exist_ok=True)
    (folder / "hooks" / "sitecustomize.py").write_text(FAULTS)
    with (folder / "controller.log").open("w") as log:
        words = ["omicsworth", "run", "study.yaml", *QUICK, *options]
        process = subprocess.Popen(
            words, cwd=folder, env=environment(PYTHONPATH=str(folder / "hooks")), stdout=log, stderr=log
        )
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def plant_fault(folder, fold, kind):
    """Returns a function that waits for the faulty job and gives its id."""
    (folder / FOLDS / fold / "scores.h5").unlink()
    (folder / FOLDS / fold / "fault").write_text(kind)
    job = folder / FOLDS / fold / "job"
    return lambda: wait_for(lambda: job.exists() and job.read_text())


def state_of(job):
    return command(".", "squeue", "-h", "-t", "all", "-o", "%T", "-j", job).strip()


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    write_study(folder)
    snakemake(folder)
    return folder


@pytest.fixture
def folder(local, tmp_path):
    return shutil.copytree(local, tmp_path / "study", ignore=shutil.ignore_patterns(".snakemake"))


def test_the_profile_gives_the_same_tables_as_a_local_run(local, tmp_path):
    clone = tmp_path / "clone"
    for name in ("rules", "workflow", "profiles"):
        shutil.copytree(ROOT / name, clone / name)
    for name in ("Snakefile", "slurm"):
        shutil.copy(ROOT / name, clone, follow_symlinks=False)
    write_study(clone)
    for words in (
        ("sacctmgr", "-i", "add", "account", "lab"),
        ("sacctmgr", "-i", "add", "user", "root", "account=lab"),
        ("scontrol", "create", "PartitionName=short", "Nodes=ALL"),
    ):
        subprocess.run(words, capture_output=True, check=False)  # They exist already on a second run.
    printed = command(
        clone,
        "snakemake",
        "--configfile",
        "study.yaml",
        *QUICK,
        "--jobs",
        "4",
        "--default-resources",
        "slurm_account=lab",
        "slurm_partition=short",
    )
    assert result_bytes(clone) == result_bytes(local)
    job = re.search(r"SLURM job (\d+)", (clone / FOLDS / "f1/fit_models.log").read_text())[1]
    assert command(clone, "sacct", "-nXP", "-o", "account,partition", "-j", job).strip() == "lab|short"
    assert "SLURM job none" in (clone / "results/tasks/c/died/define_task.log").read_text()
    assert "Error" not in printed


def test_cancelled_starved_and_timed_out_jobs_are_retried_with_more(folder, local):
    kept = (folder / FOLDS / "../final/scores.h5").stat().st_mtime_ns
    cancelled, starved, slow = (plant_fault(folder, *own) for own in (("f1", "hang"), ("f2", "memory"), ("f3", "hang")))
    with controller(folder) as process:
        command(folder, "scancel", cancelled())
        command(folder, "scontrol", "update", f"JobId={slow()}", "EndTime=now+2")
        assert process.wait(600) == 0, (folder / "controller.log").read_text()[-3000:]
    assert [state_of(job()) for job in (cancelled, starved, slow)] == ["CANCELLED", "FAILED", "TIMEOUT"]
    retry = re.search(r"SLURM job (\d+)", (folder / FOLDS / "f2/integrate_models.log").read_text())[1]
    assert command(folder, "sacct", "-nXP", "--units=M", "-o", "ReqMem", "-j", retry).strip() == "2000M"
    assert (folder / FOLDS / "../final/scores.h5").stat().st_mtime_ns == kept
    assert result_bytes(folder) == result_bytes(local)


def test_a_killed_controller_and_a_truncated_fold_lose_nothing(folder, local):
    orphan = plant_fault(folder, "f1", "hang")
    with controller(folder):
        orphan()
    command(folder, "scancel", orphan())
    wait_for(lambda: state_of(orphan()) == "CANCELLED")
    damaged = folder / FOLDS / "f2/scores.h5"
    damaged.write_bytes(damaged.read_bytes()[:3000])
    printed = command(folder, "omicsworth", "status", "study.yaml", expect=1)
    assert f"SLURM job {orphan()} ended as CANCELLED" in printed
    assert f"--forcerun {FOLDS}/f2/scores.h5" in printed
    command(folder, "omicsworth", "run", "study.yaml", "--unlock")
    command(folder, "omicsworth", "run", "study.yaml", *QUICK, "--forcerun", FOLDS / "f2/scores.h5")
    assert result_bytes(folder) == result_bytes(local)


def test_a_job_that_was_queued_before_the_study_changed_does_not_run(folder):
    (folder / FOLDS / "f1/scores.h5").unlink()
    command(folder, "scontrol", "update", "PartitionName=normal", "State=DOWN")
    try:
        with controller(folder, "--retries", "0", "--", FOLDS / "f1/scores.h5") as process:
            wait_for(lambda: command(folder, "squeue", "-h", "-t", "PENDING"))
            edit_study(folder / "study.yaml", lambda study: study.update(models={"late": "best_k"}))
            command(folder, "scontrol", "update", "PartitionName=normal", "State=UP")
            assert process.wait(300) == 1
    finally:
        command(folder, "scontrol", "update", "PartitionName=normal", "State=UP")
    assert not (folder / FOLDS / "f1/scores.h5").exists()
    assert any("The study changed" in log.read_text() for log in (folder / ".snakemake/slurm_logs").rglob("*.log"))
