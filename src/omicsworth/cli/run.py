"""omicsworth run"""

import os
import sys
from pathlib import Path

from omicsworth.workflow.bundle import SNAKEFILE, WORKFLOW
from omicsworth.workflow.plan import Plan


def _with_shipped_profile(options: list[str]) -> list[str]:
    """Point `--profile slurm` at our profile. A `slurm` folder of the user's own comes first, as for Snakemake."""
    slurm = "slurm" if Path("slurm").is_dir() else str(WORKFLOW / "profiles" / "slurm")
    words: list[str] = []
    for option in options:
        word = option
        if option.startswith("--profile="):
            words.append("--profile")
            word = option.removeprefix("--profile=")
        if word == "slurm" and words[-1:] == ["--profile"]:
            word = slurm
        words.append(word)
    return words


def snakemake_command(study: Path, options: list[str]) -> list[str]:
    words = _with_shipped_profile(options)

    def user_gave(*flags: str) -> bool:
        return any(word.startswith(flags) for word in words)

    # --quiet and --configfile take every word up to the next option, so one of ours follows each.
    command = [sys.executable, "-m", "snakemake"]
    if not user_gave("--quiet", "-q", "--verbose"):
        # Progress lines instead of a page per job.
        command += ["--quiet", "rules"]
    command += ["--configfile", str(study), "--snakefile", str(SNAKEFILE)]
    if not user_gave("--cores", "-c", "--jobs", "-j", "--profile"):
        command += ["--cores", "all"]
    return command + words


def run(study: Path, snakemake_options: list[str]) -> None:
    # A mistake in the study file is reported plainly here, before Snakemake starts.
    Plan.of_file(study)
    command = snakemake_command(study, snakemake_options)
    os.execv(command[0], command)
