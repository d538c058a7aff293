"""omicsworth run"""

import os
import sys
from pathlib import Path

from omicsworth.workflow.bundle import SNAKEFILE, WORKFLOW
from omicsworth.workflow.plan import Plan


def snakemake_command(study: Path, options: list[str]) -> list[str]:
    words = [piece for word in options for piece in (word.split("=", 1) if word.startswith("--profile=") else [word])]
    # A `slurm` folder of the user's own comes first, as it does for Snakemake.
    shipped = "slurm" if Path("slurm").is_dir() else str(WORKFLOW / "profiles" / "slurm")
    words = [
        shipped if (before, word) == ("--profile", "slurm") else word
        for before, word in zip(["", *words], words, strict=False)
    ]
    defaults = (
        []
        if any(word.startswith(("--cores", "-c", "--jobs", "-j", "--profile")) for word in words)
        else ["--cores", "all"]
    )
    # Progress lines instead of a page per job, unless the user chooses.
    quiet = [] if any(word.startswith(("--quiet", "-q", "--verbose")) for word in words) else ["--quiet", "rules"]
    # --quiet and --configfile take every word up to the next option, so one of ours follows each.
    return [
        sys.executable,
        "-m",
        "snakemake",
        *quiet,
        "--configfile",
        str(study),
        "--snakefile",
        str(SNAKEFILE),
        *defaults,
        *words,
    ]


def run(study: Path, snakemake_options: list[str]) -> None:
    Plan.of_file(study)
    command = snakemake_command(study, snakemake_options)
    os.execv(command[0], command)
