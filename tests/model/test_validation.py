import numpy as np
from studies import make_tables, write_study

from omicsworth.model.predicting import SavedModel
from omicsworth.model.validating import validate
from omicsworth.pipeline import cross_validate, fit_final, prepare_task, read_tables
from omicsworth.workflow.plan import Plan

DIED = {"column": "STATUS", "positive": "dead", "negative": "alive"}


def cohort(prefix, **options):
    return {
        "clinical": {"path": f"{prefix}clinical.tsv", "predictors": ["AGE"]},
        "modalities": {"rna": {"path": f"{prefix}rna.tsv", "kind": "expression"}},
        "batch": "SITE",
        "tasks": {"died": DIED},
        **options,
    }


def validated(folder, tables, others):
    tables = tables | {f"other_{name}": table for name, table in others.items()}
    cohorts = {"c": cohort(""), "other": cohort("other_", validates="c")}
    plan = Plan.of_file(write_study(folder, tables, cohorts=cohorts))
    task, external = plan.tasks["c", "died"], plan.tasks["other", "died"]
    inputs = prepare_task(task, read_tables(plan, task))
    finished = fit_final(task, inputs).finish(cross_validate(task, inputs))
    read = read_tables(plan, external)
    return finished, validate(external.validate_model, prepare_task(external, read).task, *read, finished.headline)


def test_another_cohort_s_batch_of_the_same_name_gets_no_training_batch_s_correction(tmp_path):
    tables = make_tables()
    tables["rna"].loc[tables["clinical"]["SITE"] == "a"] += 3
    others = {name: table.rename(index="Q{}".format) for name, table in make_tables(seed=1).items()}
    finished, validation = validated(tmp_path, tables, others)
    model = SavedModel(finished.model)
    uncorrected = model.predict(others | {"clinical": others["clinical"].drop(columns="SITE")})["score"]
    np.testing.assert_allclose(validation.scores[finished.model.key], uncorrected, atol=1e-9)
    assert not np.allclose(model.predict(others)["score"], uncorrected, atol=0.01)
    assert "no batch correction was applied" in " ".join(validation.notes)
