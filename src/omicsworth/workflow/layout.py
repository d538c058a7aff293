"""Where each file goes under `output`. The same names serve as Snakemake's patterns, given "{cohort}" and the like."""

from dataclasses import dataclass
from pathlib import Path

FOLD_STAGES = {"select_features": "selection.h5", "fit_models": "base.h5", "integrate_models": "scores.h5"}


@dataclass(frozen=True)
class Layout:
    root: Path

    def settings(self, scope: str, file_name: str) -> str:
        return f"{self.root}/settings/{scope}/{file_name}"

    def data(self, cohort: str, name: str) -> str:
        return f"{self.root}/data/{cohort}/{name}.h5"

    def task(self, cohort: str, task: str, file_name: str) -> str:
        return f"{self.root}/tasks/{cohort}/{task}/{file_name}"

    def fold(self, cohort: str, task: str, place: str, file_name: str) -> str:
        """`place` is a repeat, a fold or FINAL."""
        return f"{self.root}/folds/{cohort}/{task}/{place}/{file_name}"

    def predictions(self, cohort: str, task: str) -> str:
        return f"{self.root}/predictions/{cohort}/{task}.tsv.gz"

    def model(self, cohort: str, task: str) -> str:
        return f"{self.root}/models/{cohort}/{task}.model"

    def log(self, name: str) -> str:
        return f"{self.root}/logs/{name}.log"
