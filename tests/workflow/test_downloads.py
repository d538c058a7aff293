import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from references import ROOT
from studies import command, edit_study, make_tables, snakemake, table, write_study

from omicsworth.cli import main
from omicsworth.core.cache import cache_folder
from omicsworth.errors import InputError
from omicsworth.readers import archives, download
from omicsworth.readers.locations import Download


def tar_of(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text.encode())
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def study_archive():
    tables = make_tables()
    samples = "PATIENT_ID\tSAMPLE_ID\n" + "".join(f"{patient}\t{patient}-T\n" for patient in tables["rna"].index)
    files = {
        "meta_patients.txt": "datatype: PATIENT_ATTRIBUTES\ndata_filename: p.txt",
        "p.txt": "#a\n#b\n" + tables["clinical"].to_csv(sep="\t"),
        "meta_samples.txt": "datatype: SAMPLE_ATTRIBUTES\ndata_filename: s.txt",
        "s.txt": samples,
        "meta_rna.txt": "stable_id: mrna\ndata_filename: r.txt",
        "r.txt": tables["rna"].T.add_suffix("-T").to_csv(sep="\t"),
        "unneeded.txt": "x",
    }
    return tar_of({f"toy/{name}": text for name, text in files.items()})


@pytest.fixture
def server():
    """Answers with each of `server.answers` in turn, the last for ever: a status, a body and a claimed length."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            loopback.requests.append(self.path)
            status, body, length = loopback.answers.pop(0) if len(loopback.answers) > 1 else loopback.answers[0]
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    loopback = HTTPServer(("127.0.0.1", 0), Handler)
    loopback.requests, loopback.url = [], f"http://127.0.0.1:{loopback.server_port}"
    threading.Thread(target=loopback.serve_forever, args=(0.02,), daemon=True).start()
    yield loopback
    loopback.shutdown()
    loopback.server_close()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Empty of downloads, but with the kernels that are compiled already."""
    (cache_folder() / "kernels").mkdir(parents=True, exist_ok=True)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "kernels").symlink_to(cache_folder() / "kernels")
    monkeypatch.setenv("OMICSWORTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(download, "WAITS", (0, 0))
    return tmp_path / "cache" / "downloads"


def portal_study(folder, server):
    cohort = {
        "clinical": {"cbioportal": "toy", "predictors": "AGE"},
        "modalities": {"rna": {"cbioportal": "toy", "profile": "mrna", "kind": "expression"}},
    }
    return write_study(folder, {}, cohort, cbioportal_url=server.url)


def test_a_study_runs_from_download_to_report_and_another_shares_the_cache(tmp_path, server, cache, capsys):
    server.answers = [(200, archive := study_archive(), None)]
    path = portal_study(tmp_path / "one", server)
    assert main(["check", str(path)]) == 0
    assert ("has not been downloaded" in capsys.readouterr().out, server.requests) == (True, [])
    snakemake(path.parent)
    assert "72 patients" in (path.parent / "results/report.html").read_text()
    assert hashlib.sha256(archive).hexdigest() in set(table(path.parent, "inputs")["sha256"])
    assert not list(tmp_path.rglob("r.txt"))
    assert "Nothing to be done" in snakemake(path.parent, "-n")
    assert main(["check", str(portal_study(tmp_path / "two", server)), "--download"]) == 0
    assert server.requests == ["/toy.tar.gz"]


def test_an_archive_placed_by_hand_is_used_and_verified(tmp_path, server, cache, capsys):
    cache.mkdir()
    (cache / "toy.tar.gz").write_bytes(study_archive())
    path = portal_study(tmp_path, server)
    assert main(["check", str(path)]) == 0
    assert "72 analysed" in capsys.readouterr().out
    edit_study(path, lambda study: study["cohorts"]["c"]["clinical"].update(sha256="a" * 64))
    assert main(["check", str(path)]) == 2
    assert ("has the checksum" in capsys.readouterr().err, server.requests) == (True, [])


@pytest.mark.parametrize(
    ("answer", "sha256", "message", "attempts"),
    [
        ((404, b"gone", None), None, "the server answered 404", 1),
        ((200, b"half", 100), None, "the transfer was cut off", 3),
        ((200, b"data", None), "a" * 64, "but the study file expects", 1),
        ((200, b"<html>busy</html>", None), None, "is a web page", 1),
    ],
)
def test_a_failed_download_is_explained_and_leaves_nothing(server, cache, answer, sha256, message, attempts):
    server.answers = [answer]
    with pytest.raises(InputError, match=message):
        download.download(Download(f"{server.url}/x", cache / "x", sha256))
    assert (list(cache.iterdir()), len(server.requests)) == ([], attempts)


def test_a_passing_failure_is_retried(server, cache):
    server.answers = [(503, b"", None), (200, b"da", 4), (200, b"data", None)]
    download.download(Download(f"{server.url}/x", cache / "x", hashlib.sha256(b"data").hexdigest()))
    assert (cache / "x").read_bytes() == b"data"


def test_only_the_needed_members_are_unpacked_and_none_outside(tmp_path, monkeypatch):
    archive, target = tmp_path / "a.tar.gz", tmp_path / "in" / "here"
    archive.write_bytes(tar_of({"a": "1", "b": "22"}))
    archives.unpack(archive, lambda name: name.name == "a", target)
    assert [path.name for path in target.iterdir()] == ["a"]
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 2)
    with pytest.raises(InputError, match="bytes when unpacked"):
        archives.unpack(archive, bool, target)
    for name in ("../escaped", str(tmp_path / "escaped")):
        archive.write_bytes(tar_of({name: "1"}))
        with pytest.raises(InputError, match="points outside the folder"):
            archives.unpack(archive, bool, target)
    assert not list(tmp_path.rglob("escaped"))
    archive.write_bytes(study_archive()[:-500])
    monkeypatch.undo()
    with pytest.raises(InputError, match="cut off"):
        archives.unpack(archive, bool, target)


@pytest.mark.parametrize(("name", "folds"), [("polewko2021", 2 * 151), ("ray2014", 45 * 51)])
def test_the_shipped_studies_plan_with_nothing_downloaded(tmp_path, cache, server, name, folds):
    study = ROOT / "config" / "studies" / f"{name}.yaml"
    plan = command(
        tmp_path, "omicsworth", "run", study, "-n", "--quiet", "rules", "--config", f"cbioportal_url={server.url}"
    )
    assert ["fit_models", str(folds)] in [line.split() for line in plan.splitlines()]
    assert (server.requests, cache.exists()) == ([], False)
