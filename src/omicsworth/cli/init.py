"""omicsworth init"""

import shlex
from pathlib import Path

from omicsworth.cli.drafting import draft_study
from omicsworth.cli.file_survey import survey_files
from omicsworth.core.atomic import write_text
from omicsworth.errors import InputError
from omicsworth.workflow.bundle import DEMO_STUDY
from omicsworth.workflow.demo import demo_files, write_demo


def _refuse_existing(paths: list[Path]) -> None:
    for path in filter(Path.exists, paths):
        raise InputError(f"{path} exists already, and is left as it is. Choose another folder.")


def init(folder: Path, files: list[Path]) -> None:
    study = folder / "study.yaml"
    commands = f"  cd {shlex.quote(str(folder))}\n  omicsworth check study.yaml\n  omicsworth run study.yaml"
    if files:
        _refuse_existing([study])
        write_text(study, draft_study(survey_files(files), folder))
        print(f"Wrote {study}. Choose a task and predictors among its comments, and check each `kind`. Then:")
    else:
        _refuse_existing([study, *demo_files(folder)])
        write_demo(folder)
        write_text(study, DEMO_STUDY.read_text(encoding="utf-8").replace("output: results-demo", "output: results"))
        print(f"Wrote {study} and synthetic data. Next:")
    print(commands)
