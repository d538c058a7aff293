"""Each command and the Python model, as users call them, on a small, a large and a real cohort. None has a peer."""

from harness import heading, row, timed  # isort: skip

from cohorts import ORDINARY, SMALL
from workflows import command, compile_kernels, generated, real, workflow

from omicsworth import load_model
from omicsworth.workflow.plan import Plan


def wall_seconds(study, cohort):
    def run(*words):
        return command(study.parent, "omicsworth", *words).seconds

    seconds = {"init": run("init", "new"), "check": run("check", study), "run -n": workflow(study, "-n").seconds}
    seconds["run, one repeat"] = workflow(study).seconds
    seconds["run, with nothing to do"] = workflow(study).seconds
    seconds["status"] = run("status", study)
    path, plan = next(study.parent.glob(f"*/models/{cohort}/*.model")), Plan.of_file(study)
    model = load_model(path)
    inputs = {name: plan.sources[cohort, name].paths[0] for name in model.inputs}
    seconds["predict, all patients"] = run("predict", path, *(f"--input={name}={own}" for name, own in inputs.items()))
    seconds["Python: load_model"] = timed(lambda: load_model(path))[0]
    seconds["Python: predict"] = timed(lambda: model.predict(inputs))[0]
    return seconds


compile_kernels("standard")
once, columns = {"cv": {"repeats": 1}}, {}
for name, source, cohort in (
    (SMALL, generated(SMALL, **once), "c"),
    (ORDINARY, generated(ORDINARY, **once), "c"),
    ("TCGA-BLCA", real("reference.yaml", "blca", **once), "blca"),
):
    with source as study:
        columns[str(name)] = wall_seconds(study, cohort)
heading("Interfaces, `standard` on one core: wall seconds", "Call", *columns)
for call in columns["TCGA-BLCA"]:
    row(call, *(own[call] for own in columns.values()))
