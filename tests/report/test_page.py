"""Reports of awkward studies, through the workflow and in a browser."""

import base64
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from studies import make_tables, snakemake, table, write_study

from omicsworth import load_model

NAMES = ["<script>alert(1)</script>", "$x^$", "=1+1"]
DIED = {"column": "STATUS", "positive": "dead", "negative": "alive"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Both papers' analyses, a negative control, an external cohort, and tasks that lack one thing each."""
    folder, tables = tmp_path_factory.mktemp("page"), make_tables(n_patients=145)
    tables["rna"] = tables["rna"].rename(columns=dict(zip(tables["rna"], NAMES, strict=False)))
    tables["clinical"] = (
        tables["clinical"]
        .rename(columns={"GRADE": NAMES[0]})
        .assign(PART=np.repeat([0, 1, 2], [96, 48, 1]), SITE=np.arange(145) % 8)
    )
    # A file in which nothing varies is refused, so the last patient differs, who is in neither cohort.
    tables["calls"][:] = 0
    tables["calls"].iloc[-1] = 1
    predictors = ["AGE", "STAGE", NAMES[0]]
    shared = {
        "clinical": {"path": "clinical.tsv", "predictors": predictors},
        "batch": "SITE",
        "modalities": {
            name: {"path": f"{name}.tsv", "kind": kind}
            for name, kind in (("rna", "expression"), ("calls", "copy_number"))
        },
    }
    tasks = {
        "died": DIED,
        "nothing_selected": DIED | {"modalities": "calls", "exclude_predictors": predictors},
        "only_clinical": DIED | {"modalities": [], "group": "SITE"},
    }
    cohorts = {
        "c": shared | {"where": {"PART": 0}, "tasks": tasks},
        "later": shared | {"where": {"PART": 1}, "validates": "c", "tasks": {"died": DIED}},
    }
    write_study(
        folder,
        tables,
        cohorts=cohorts,
        negative_control=1,
        papers={"ray": True, "polewko": True},
        sensitivity={"enabled": True},
        selection={"curve": [2, 5], "screen": "none", "correlation": 1, "top": 5},
        models={"kernel": "lssvm"},
        cv={"folds": 2, "repeats": 1, "inner_folds": 2},
    )
    tables["rna"][NAMES] += 3 * (tables["clinical"]["STATUS"] == "dead").to_numpy()[:, None]
    tables["rna"].to_csv(folder / "rna.tsv", sep="\t")
    snakemake(folder)
    return folder


def test_the_page_says_what_ran_and_what_did_not_and_names_no_patient(folder):
    page = (folder / "results/report.html").read_text()
    for words in (
        "Overview of 3 tasks",
        "96 patients",
        "On shuffled labels",
        "No external cohort was given",
        "The task has a single modality",
        "selected nothing in calls",
        "ComBat was skipped",
        "Table 4",
        "TRIPOD",
    ):
        assert words in page
    figures = b"".join(map(base64.b64decode, re.findall(r"base64,([^\"]+)", page))).decode()
    assert not re.search(r"P-\d\d\d", re.sub(r"base64,[^\"]+", "", page) + figures)


def test_users_names_stay_text_in_the_page_the_figures_and_the_tables(folder):
    page, figures = (folder / "results/report.html").read_text(), folder / "results/figures/c/died"
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert set(NAMES) <= set(ElementTree.parse(figures / "stable_features.svg").getroot().itertext())
    assert "'=1+1" in set(table(folder, "feature_frequency")["feature"])
    for path in (folder / "results").rglob("*.tsv"):
        assert not re.search(r"(^|\t)=", path.read_text(), re.MULTILINE)
    for name in (
        "auc",
        "gains",
        "roc",
        "calibration",
        "decision_curve",
        "model_size",
        "batches",
        "top_m",
        "sensitivity",
    ):
        assert sorted(path.suffix for path in figures.glob(f"{name}.*")) == [".pdf", ".svg", ".tsv"]


def test_external_validation_scores_the_saved_model_on_the_other_patients(folder):
    inputs = {name: pd.read_csv(folder / f"{name}.tsv", sep="\t").iloc[96:144] for name in ("clinical", "rna", "calls")}
    risks = load_model(folder / "results/models/c/died.model").predict(inputs)
    row = table(folder, "external_validation").query("modalities == 'clinical+calls+rna'").iloc[0]
    labels = (inputs["clinical"]["STATUS"] == "dead").to_numpy()
    assert (row["n"], row["auc"]) == (48, pytest.approx(roc_auc_score(labels, risks["score"]), abs=1e-6))
    assert row["brier"] == pytest.approx(np.mean((risks["probability"] - labels) ** 2), rel=1e-4)


def test_best_on_test_is_the_highest_auc_of_its_group_and_controls_stay_out(folder):
    aucs, performance = table(folder, "ray_aucs"), table(folder, "performance").query("task == 'died'")
    found = aucs.query("task == 'died' and way.str.contains('optimistic')").set_index("approach")["auc"]
    assert found["clinical"] == performance.query("modalities == 'clinical' and family == 'single'")["auc"].max()
    assert (
        found["multi-modal ensemble"]
        == performance.query("modalities == 'clinical+calls+rna' and family == 'late'")["auc"].max()
    )
    assert not aucs["task"].str.contains("shuffled").any()
    assert table(folder, "ray_modalities")[["tasks", "cohorts"]].drop_duplicates().to_numpy().tolist() == [[1, 1]]


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_fits_and_asks_for_nothing_in_a_browser(folder, width):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page, events = (
            playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": width, "height": 800}),
            [],
        )
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda own: events.append(own))
        page.on("request", lambda request: request.url.startswith(("data:", "file:")) or events.append(request.url))
        page.goto((folder / "results/report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (
            page.evaluate("[...document.images].filter(own => own.naturalWidth > 0).length")
            == page.locator("img").count()
            > 20
        )
        assert page.evaluate("[...document.links].every(own => document.getElementById(own.hash.slice(1)))")
        assert events == []


def test_the_whole_cohort_option_marks_every_output(tmp_path):
    tables = make_tables()
    del tables["calls"]
    write_study(tmp_path, tables, normalization={"whole_cohort": True}, cv={"folds": 2, "repeats": 1})
    snakemake(tmp_path)
    results = tmp_path / "results"
    for path in [*results.glob("tables/*"), *results.glob("predictions/c/*"), *results.rglob("figures/**/*.tsv")]:
        assert pd.read_csv(path, sep="\t")["warning"].str.startswith("optimistic").all()
    assert all("ptimistic" in path.read_text() for path in [results / "report.html", *results.rglob("*.svg")])
    assert "optimistic" in repr(load_model(results / "models/c/died.model"))
