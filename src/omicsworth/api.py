"""A study from Python: `evaluate` runs one on data in memory, and `read_task` shows what a study file's run reads."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from omicsworth.core.threads import map_threads, use_threads
from omicsworth.errors import InputError, suggestion
from omicsworth.model.predicting import SavedModel
from omicsworth.pipeline import CohortTables, cross_validate, fit_final, prepare_task, read_tables, try_learners
from omicsworth.readers.frames import assay_from_frame, clinical_from_frames
from omicsworth.results.catalogue import all_tables
from omicsworth.results.gathering import predictions_table
from omicsworth.results.task_results import TaskResults
from omicsworth.study.cohorts import Clinical, Cohort
from omicsworth.study.fields import CLINICAL
from omicsworth.study.sources import Source
from omicsworth.study_results import Results
from omicsworth.task_frames import TaskFrames, task_frames
from omicsworth.workflow.plan import Plan
from omicsworth.workflow.task_plan import TaskPlan

CALLER = Path("evaluate")
"""Stands for the study file, so that messages start with it and relative paths start from the working directory."""
CLINICAL_KEYS = Clinical.model_fields.keys() - Source.model_fields.keys()
COHORT_KEYS = Cohort.model_fields.keys() - {"clinical", "modalities", "tasks", "validates"}


def _plain(value: Any) -> Any:
    """Arrays, indexes and NumPy's numbers as the lists and numbers that a study file would hold."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | range):
        return [_plain(item) for item in value]
    if isinstance(value, PathLike):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _is_table(data: object) -> bool:
    return isinstance(data, pd.DataFrame) or hasattr(data, "obs_names")


def _modality_options(name: str, given: object) -> dict[str, Any]:
    if not isinstance(given, Mapping) or not _is_table(given.get("data")):
        raise InputError(
            f'{CALLER}: modality "{name}" must be {{"data": a DataFrame or AnnData, "kind": such as "expression"}}.'
        )
    options = {key: value for key, value in given.items() if key != "data"}
    return options | {"path": f'modality "{name}"'}


def _plan(
    task: Mapping[str, Any], modalities: Mapping[str, Any], names: tuple[str, str], options: Mapping[str, Any]
) -> Plan:
    if "cohorts" in options:
        raise InputError(f"{CALLER} takes one cohort, as `clinical` and `modalities`. Several need a study file.")
    if not (isinstance(names, tuple | list) and len(names) == 2 and all(isinstance(name, str) for name in names)):
        raise InputError(f'{CALLER}: `names` is {names!r}. Give a cohort and a task, such as ("blca", "died").')
    cohort_name, task_name = names
    cohort = {key: value for key, value in options.items() if key in COHORT_KEYS}
    cohort["clinical"] = {key: value for key, value in options.items() if key in CLINICAL_KEYS} | {"path": CLINICAL}
    cohort["modalities"] = {name: _modality_options(name, given) for name, given in modalities.items()}
    cohort["tasks"] = {task_name: task}
    study = {key: value for key, value in options.items() if key not in COHORT_KEYS | CLINICAL_KEYS}
    plan = Plan(_plain(study | {"cohorts": {cohort_name: cohort}}), CALLER)
    plan.check_models()
    return plan


def _n_threads(n_jobs: int | None) -> int:
    if n_jobs == 0 or not isinstance(n_jobs, Integral | None):
        raise InputError(f"{CALLER}: `n_jobs` is {n_jobs!r}. Give a number of threads, or -1 for all cores.")
    return effective_n_jobs(n_jobs)


def _read_frames(task: TaskPlan, frames: Sequence[pd.DataFrame], modalities: Mapping[str, Any]) -> CohortTables:
    if not all(isinstance(frame, pd.DataFrame) for frame in frames):
        raise InputError(f"{CALLER}: `clinical` must be a DataFrame, or a list of them.")
    source = task.cohort.clinical
    table = clinical_from_frames(frames, source, CLINICAL)
    assays = {}
    for name in task.assays:
        modality = task.cohort.modalities[name]
        id_names = source.id, source.sample_id
        assays[name] = assay_from_frame(modalities[name]["data"], modality, table.roster(), id_names, modality.path[0])
    return CohortTables(table, assays)


def _with_given_ids(predictions: pd.DataFrame, clinical: pd.DataFrame, id_column: str) -> pd.DataFrame:
    """Ids are text within omicsworth. Whole numbers are given back as such, so that tables can be joined on them."""
    ids = clinical.get(id_column, clinical.index)
    columns = predictions.select_dtypes("category").columns
    plain = predictions.astype(dict.fromkeys(columns, str))
    if pd.api.types.is_integer_dtype(ids.dtype) and plain["patient"].isin(ids.astype(str)).all():
        return plain.astype({"patient": ids.dtype})
    return plain


def evaluate(
    *,
    clinical: pd.DataFrame | Sequence[pd.DataFrame],
    task: Mapping[str, Any],
    predictors: Sequence[str] = (),
    modalities: Mapping[str, Mapping[str, Any]] | None = None,
    names: tuple[str, str] = ("cohort", "task"),
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> Results:
    """Run a whole study on data in memory, with the results that the workflow gives for the same data and names.

    Parameters
    ----------
    clinical : DataFrame, or a list of them
        One row per patient, with the ids as its index or in the column `id`.
    task : dict
        The outcome, as a task of a study file: `column`, `positive`, `negative` and so on.
    predictors : list of str
        The clinical columns that models may use.
    modalities : dict
        For each assay's name, `{"data": DataFrame or AnnData, "kind": ...}` with any other key of a modality.
        Patients are in rows.
    names : (str, str)
        The cohort's and the task's. Seeds derive from them.
    n_jobs : int
        The number of threads, or -1 for all cores. It changes no result.
    progress : bool
        Whether to show a progress bar.
    **options
        Any other key of a study file's top level (`protocol`, `cv`, `seed`, `learners`), of its cohort (`batch`,
        `group`, `where`) or of its clinical table (`id`, `types`, `fill`). A learner may be an estimator object.
        Nothing is written unless `output` is given.

    Returns
    -------
    Results

    Raises
    ------
    InputError
        For a mistake in the options or the data.

    Examples
    --------
    >>> import numpy as np, pandas as pd, omicsworth
    >>> rng = np.random.default_rng(0)
    >>> clinical = pd.DataFrame({"AGE": rng.normal(60, 9, 90), "STATUS": ["died", "alive"] * 45})
    >>> rna = pd.DataFrame(rng.normal(size=(90, 20))).add_prefix("gene")
    >>> rna.loc[clinical["STATUS"] == "died", "gene0":"gene4"] += 1.5
    >>> results = omicsworth.evaluate(
    ...     clinical=clinical,
    ...     predictors=["AGE"],
    ...     modalities={"rna": {"data": rna, "kind": "expression"}},
    ...     task={"column": "STATUS", "positive": "died", "negative": "alive"},
    ...     protocol="quick",
    ...     progress=False,
    ... )
    >>> results.verdicts.set_index("question").loc["added_value", "verdict"]
    'helps'
    """
    modalities = modalities or {}
    n_threads = _n_threads(n_jobs)
    frames = list(clinical) if isinstance(clinical, list | tuple) else [clinical]
    plan = _plan(task, modalities, names, options | {"predictors": predictors})
    tasks = list(plan.tasks.values())
    real = tasks[0]  # Any others are its runs on shuffled labels.
    try_learners(real)
    # BLAS stays on one thread and ours work above it, as in a job, so that no digit depends on their number.
    with threadpool_limits(1), use_threads(n_threads):
        tables = _read_frames(real, frames, modalities)
        inputs = {planned.name: prepare_task(planned, tables) for planned in tasks}
        n_folds = sum(len(planned.all_folds) for planned in tasks)
        with tqdm(total=n_folds, desc="/".join(names), unit="fold", disable=not progress) as bar:
            # The fit on all patients is the longest, so it starts first.
            work: list[Callable[[], Any]] = [partial(fit_final, real, inputs[real.name], bar.update)]
            work += [partial(cross_validate, planned, inputs[planned.name], bar.update) for planned in tasks]
            final_fold, *summaries = map_threads(lambda run: run(), work)
        finished = final_fold.finish(summaries[0])
        results = [
            TaskResults(outline, plan.compare.protocol, summary, None if outline.control_of else finished.facts)
            for outline, summary in zip(plan.compare.tasks, summaries, strict=True)
        ]
        result_tables = all_tables(results, validations=[], input_hashes={}, settings=plan.compare)
    predictions = _with_given_ids(predictions_table(summaries[0]), frames[0], real.cohort.clinical.id)
    study_results = Results(plan.report, result_tables, predictions, SavedModel(finished.model))
    if "output" in options:
        study_results.save(options["output"])
    return study_results


def read_task(study: str | PathLike[str], cohort: str, task: str) -> TaskFrames:
    """Read one task of a study file as a run would, without preprocessing or fitting anything.

    Parameters
    ----------
    study : path-like
        The study file. Its downloads must be in the cache.
    cohort, task : str
        Their names in it.

    Returns
    -------
    TaskFrames
        With `outcome`, `clinical` and `assays[name]` as pandas tables, indexed by patient.

    Examples
    --------
    >>> import subprocess, tempfile, omicsworth
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = subprocess.run(["omicsworth", "init", folder], capture_output=True, check=True)
    ...     data = omicsworth.read_task(f"{folder}/study.yaml", "demo", "died")
    >>> data.assays["rna"].shape
    (400, 2000)
    """
    plan = Plan.of_file(Path(study).expanduser())
    if (cohort, task) not in plan.tasks:
        choices = suggestion(f"{cohort}/{task}", map("/".join, plan.tasks))
        raise InputError(f'{study} has no task "{task}" in cohort "{cohort}". {choices}')
    planned = plan.tasks[cohort, task]
    return task_frames(prepare_task(planned, read_tables(plan, planned)), planned.task.column)
