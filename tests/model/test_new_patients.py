"""New patients are read as the training data were."""

import numpy as np
import pandas as pd
import pytest
from studies import edit_study, write_study

import omicsworth
from omicsworth.model.handover import Headline
from omicsworth.model.validating import validate
from omicsworth.pipeline import fit_final, prepare_task, read_tables
from omicsworth.workflow.plan import Plan

N_PATIENTS = 30
PATIENTS = [f"P{number:02}" for number in range(N_PATIENTS)]
GENES = [f"gene{number}" for number in range(8)]
RIDGE = {
    "protocol": "quick",
    "cv": {"folds": 2, "repeats": 1, "inner_folds": 2},
    "final": {"model": "all_ridge", "modalities": ["rna"]},
}
DIED = {"column": "STATUS", "positive": "dead", "negative": "alive"}


def tables(index=PATIENTS, genes=GENES):
    rng = np.random.default_rng(0)
    died = np.arange(N_PATIENTS) % 2
    clinical = pd.DataFrame(
        {"BMI": rng.uniform(18, 30, N_PATIENTS) + 9 * died, "STATUS": np.where(died, "dead", "alive")}, index
    )
    return clinical, pd.DataFrame(rng.normal(9, 1, (N_PATIENTS, len(genes))) + died[:, None], index, genes)


def fitted(clinical, rna, modality=None, **options):
    modalities = {"rna": {"data": rna, "kind": "other"} | (modality or {})}
    return omicsworth.evaluate(
        clinical=clinical, modalities=modalities, task=DIED, progress=False, n_jobs=1, **RIDGE | options
    ).model


@pytest.mark.parametrize("index", [pd.RangeIndex(N_PATIENTS), pd.Index(range(130, 100, -1), name="who")])
def test_integer_ids_work_and_come_back_as_integers(index, tmp_path):
    clinical, rna = tables(index)
    fitted(clinical, rna).save(tmp_path / "saved.model")
    model = omicsworth.load_model(tmp_path / "saved.model")
    expected = model.predict({"rna": rna.set_axis(PATIENTS)})["score"].to_numpy()
    for given in ({"rna": rna}, {"clinical": clinical, "rna": rna}, {"rna": rna.reset_index(names="PATIENT_ID")}):
        np.testing.assert_allclose(model.predict(given).set_index("patient").loc[index, "score"], expected)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_model_keeps_templates_and_codes_but_also_takes_a_plain_table():
    import anndata

    clinical, rna = tables()
    rna.iloc[3, 2] = np.nan
    as_exported = pd.concat([rna.fillna(-5).add_suffix("_tpm", axis=0), (rna * 2).add_suffix("_count", axis=0)]).T
    model = fitted(clinical, as_exported, {"samples": "{id}_tpm", "missing": -5})
    expected = model.predict({"rna": rna})
    assert list(expected["patient"]) == PATIENTS
    for given in ({"rna": as_exported}, {"clinical": clinical, "rna": as_exported}, {"rna": anndata.AnnData(rna)}):
        pd.testing.assert_frame_equal(model.predict(given), expected)


def test_one_patient_s_blanks_mean_what_they_meant_in_training():
    clinical, rna = tables()
    words = rna.map(lambda value: "R175H" if value > 10 else "WT")
    assert (
        "missing"
        in fitted(clinical, words, {"kind": "mutation"}).predict({"rna": words[1:2].replace("WT", None)})["notes"][0]
    )
    blanks = words.replace("WT", None)
    model = fitted(clinical, blanks, {"kind": "mutation"})
    pd.testing.assert_frame_equal(model.predict({"rna": blanks[:1]}), model.predict({"rna": words[:1]}))


def test_a_clinical_code_is_never_scored_as_a_value():
    clinical, rna = tables()
    model = fitted(
        clinical, rna, predictors=["BMI"], missing={"BMI": 0}, final={"model": "all_ridge", "modalities": ["clinical"]}
    )
    new = pd.DataFrame({"BMI": [0, 999, np.nan]}, ["a", "b", "c"])
    assert model.predict({"clinical": new})["notes"].tolist() == [
        "BMI missing",
        "BMI 999 taken as missing",
        "BMI missing",
    ]


def test_where_chooses_a_new_patient_s_sample_as_in_training():
    clinical, rna = tables()
    samples = pd.concat([clinical.assign(VISIT=visit, SAMPLE_ID=clinical.index + visit) for visit in ("pre", "post")])
    both = pd.concat([rna.add_suffix("pre", axis=0), (rna + 3).add_suffix("post", axis=0)])
    model = fitted(samples, both, where={"VISIT": "pre"})
    with pytest.warns(UserWarning, match="29 samples were not scored"):
        found = model.predict({"clinical": samples[1:], "rna": both[1:]})
    np.testing.assert_allclose(found["score"][1:], model.predict({"rna": rna})["score"][1:])
    assert "VISIT does not match" in found["notes"][0]


@pytest.mark.filterwarnings("ignore:.*position only")
def test_features_of_one_name_are_never_swapped_by_a_shuffle(rng):
    clinical, rna = tables(genes=["a", "twin", "b", "c", "twin", "d", "e", "f"])
    model = fitted(clinical, rna)
    with pytest.warns(UserWarning, match="2 features that share a name are matched by position only"):
        expected = model.predict({"rna": rna})["score"]
    np.testing.assert_allclose(model.predict({"rna": rna.iloc[:, ::-1]})["score"], expected)
    with pytest.raises(omicsworth.InputError, match="cannot be told from other features of the same name"):
        model.predict({"rna": rna.iloc[:, [4, 1, 0, 2, 3, 5, 6, 7]]})


def test_a_validation_cohort_with_too_few_features_costs_a_note_and_not_the_run(tmp_path):
    clinical, rna = tables()
    files = {
        "clinical": clinical,
        "rna": rna,
        "clinical2": clinical.add_prefix("Q", axis=0),
        "rna2": rna.add_prefix("Q", axis=0).iloc[:, :4],
    }
    cohort = {
        "clinical": {"path": "clinical.tsv", "predictors": "BMI"},
        "modalities": {"rna": {"path": "rna.tsv", "kind": "other"}},
        "batch": None,
    }
    study = write_study(tmp_path, files, cohort, **RIDGE)
    second = {"clinical": {"path": "clinical2.tsv"}, "modalities": {"rna": {"path": "rna2.tsv", "kind": "other"}}}
    edit_study(study, lambda options: options["cohorts"].update(v=second | {"validates": "c", "tasks": {"died": DIED}}))
    plan = Plan.of_file(study)
    training, validation = plan.tasks["c", "died"], plan.tasks["v", "died"]
    final = fit_final(training, prepare_task(training, read_tables(plan, training)))
    key = training.save_model.key
    headline = Headline(final_key=key, patients=tuple(PATIENTS), models={key: final.model(key, {})})
    read = read_tables(plan, validation)
    found = validate(
        validation.validate_model, prepare_task(validation, read).task, read.clinical, read.assays, headline
    )
    assert found.scores == {}
    assert any("lacks 4 of the model's 8 features" in note and "shared_features" in note for note in found.notes)
