import sys

import pytest
from references import ROOT
from studies import command, edit_study, write_study

from omicsworth.cli import main
from omicsworth.errors import InputError
from omicsworth.workflow.plan import Plan


def cohort(study):
    return study["cohorts"]["c"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda study: study["cv"].update(repaets=3), 'cv.repaets: this key is unknown. Did you mean "repeats"'),
        (lambda study: cohort(study)["modalities"]["rna"].update(knd="x"), 'cohorts.c.modalities.rna.knd: .* "kind"'),
        (lambda study: cohort(study)["modalities"]["rna"].update(kind="rna"), "rna.kind: input should be 'expression'"),
        (lambda study: study.update(protocol="standrd"), 'Did you mean "standard"'),
        (lambda study: study.update(models={"omics": "utest_forrest"}), 'Did you mean "utest_forest"'),
        (lambda study: study["cv"].update(folds=1), "cv.folds: input should be greater than or equal to 2"),
        (lambda study: cohort(study)["tasks"]["died"].update(horizon=3), "`time` and `horizon` go together"),
        (lambda study: cohort(study)["tasks"]["died"].update(modalities=["rn"]), 'unknown modality "rn"'),
        (lambda study: cohort(study)["clinical"]["predictors"].append("STATUS"), '"STATUS" defines task "died"'),
        (lambda study: cohort(study)["modalities"].update(clinical={"path": "x", "kind": "other"}), "reserved"),
        (lambda study: cohort(study)["modalities"]["rna"].update(path="clinical.tsv"), "needs `columns`"),
        (
            lambda study: cohort(study)["modalities"]["rna"].update(path="rnaa.tsv"),
            'rnaa.tsv does not exist. Did you mean "rna.tsv"',
        ),
        (lambda study: study.update(final={"model": "compact"}), '"compact:clinical.calls.rna" is not fitted'),
        (lambda study: study.update(verdict={"reference": "protein"}), "neither the name nor the kind"),
    ],
)
def test_mistakes_are_named_with_their_place(tmp_path, change, message):
    path = write_study(tmp_path)
    edit_study(path, change)
    with pytest.raises(InputError, match=message):
        Plan.of_file(path).all_settings()


@pytest.mark.parametrize("name", ["../up", "a/b", "a b", "$(touch x)", "a;b", "..", "a\n", ""])
def test_names_cannot_leave_the_output_folder_or_reach_a_shell(tmp_path, name):
    for part in (
        lambda study: study["cohorts"],
        lambda study: cohort(study)["tasks"],
        lambda study: cohort(study)["modalities"],
    ):
        path = write_study(tmp_path)
        edit_study(path, lambda study, part=part: part(study).update({name: part(study).popitem()[1]}))
        with pytest.raises(InputError, match="should match pattern"):
            Plan.of_file(path)


def test_a_key_given_twice_is_an_error(tmp_path):
    (tmp_path / "study.yaml").write_text("seed: 1\noutput: a\nseed: 2\n")
    with pytest.raises(InputError, match='line 3: the key "seed" is given twice'):
        Plan.of_file(tmp_path / "study.yaml")


def test_protocols_are_files_that_a_study_can_extend_and_override(tmp_path):
    (tmp_path / "mine.yaml").write_text("protocol: polewko2021\nselection: {top: 20}\n")
    study = Plan.of_file(write_study(tmp_path, protocol="mine.yaml", cv={"folds": 4})).study
    assert (study.cv.folds, study.cv.repeats, study.selection.top, study.selection.redundancy) == (4, 30, [20], "any")
    repeats = {
        name: Plan.of_file(write_study(tmp_path, protocol=name, cv={})).study.cv.repeats
        for name in ("quick", "standard", "ray2014")
    }
    assert repeats == {"quick": 1, "standard": 10, "ray2014": 10}


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        (lambda study: study["cv"].update(repeats=4), {"aggregate", "compare", "report"}),
        (lambda study: study.update(verdict={"margin": 0.05}), {"compare", "report"}),
        (lambda study: study.update(title="Mine"), {"report"}),
        (lambda study: study.update(cluster={"max_minutes": 60}), set()),
        (
            lambda study: study.update(models={"late": ["mean", "lp_beta"]}),
            {"integrate_models", "aggregate", "compare", "report"},
        ),
        (
            lambda study: study.update(models={"kernel": ["mkl"]}),
            {"fit_models", "integrate_models", "aggregate", "compare", "report"},
        ),
        (lambda study: study.update(selection={"correlation": 0.8}), {"select_features", "compare", "report"}),
        (lambda study: study.update(final={"model": "smallest"}), {"save_model", "compare", "report"}),
        (lambda study: cohort(study)["modalities"]["rna"].update(log=False), {"screen_task", "normalize"}),
        (lambda study: cohort(study)["tasks"].update(other=cohort(study)["tasks"]["died"]), {"compare", "report"}),
    ],
)
def test_an_option_changes_only_the_settings_of_the_stages_that_use_it(tmp_path, change, stages):
    path = write_study(tmp_path)
    before = {(own.scope, own.stage): own.digest for own in Plan.of_file(path).all_settings()}
    edit_study(path, change)
    assert {
        own.stage
        for own in Plan.of_file(path).all_settings()
        if before.get((own.scope, own.stage), own.digest) != own.digest
    } == stages


def test_the_shipped_studies_define_the_papers_tasks():
    ray, polewko = (Plan.of_file(ROOT / "config" / "studies" / f"{name}.yaml") for name in ("ray2014", "polewko2021"))
    assert sum(len(own.tasks) for own in ray.study.cohorts.values()) == 47
    assert (len(ray.tasks), len(polewko.tasks)) == (45, 2)


def test_help_and_planning_import_no_numeric_library(tmp_path):
    code = (
        "import sys, omicsworth.cli, omicsworth.workflow.wiring, omicsworth.cli.run\n"
        "print({'numpy', 'pandas', 'numba', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert command(tmp_path, sys.executable, "-c", code).strip() == "set()"


def test_check_lists_every_problem_at_once(tmp_path, capsys):
    path = write_study(tmp_path)
    (tmp_path / "calls.tsv").write_text("<html>")

    def break_more(study):
        cohort(study)["clinical"]["predictors"] += ["AEG"]
        cohort(study)["tasks"]["died"]["negative"] = "living"
        cohort(study)["modalities"]["rna"]["path"] = "gone.tsv"

    edit_study(path, break_more)
    assert main(["check", str(path)]) == 2
    printed = capsys.readouterr().err
    assert all(
        words in printed
        for words in ("gone.tsv does not exist", "web page", 'no column "AEG"', '48 patients have "alive"')
    )


def test_check_describes_a_new_study_and_init_overwrites_nothing(tmp_path, capsys):
    assert main(["init", str(tmp_path)]) == 0
    assert main(["check", str(tmp_path / "study.yaml")]) == 0
    printed = capsys.readouterr().out
    assert all(
        words in printed
        for words in (
            "400 analysed",
            "STAGE: ordinal",
            "even out the depth of the libraries, log",
            "95% interval of about",
            "core-hours",
        )
    )
    assert main(["init", str(tmp_path)]) == 2
