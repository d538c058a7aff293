"""omicsworth init"""

import shlex
from pathlib import Path

from omicsworth.core.atomic import write_text
from omicsworth.errors import InputError
from omicsworth.workflow.bundle import DEMO_STUDY
from omicsworth.workflow.demo import demo_files, write_demo


def init(folder: Path) -> None:
    study = folder / "study.yaml"
    for path in filter(Path.exists, (study, *demo_files(folder))):
        raise InputError(f"{path} exists already, and is left as it is. Choose another folder.")
    write_demo(folder)
    write_text(study, DEMO_STUDY.read_text(encoding="utf-8").replace("output: results-demo", "output: results"))
    print(
        f"Wrote {study} and synthetic data. Next:\n  cd {shlex.quote(str(folder))}\n  omicsworth check "
        "study.yaml\n  omicsworth run study.yaml"
    )
