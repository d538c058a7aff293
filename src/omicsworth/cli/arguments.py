"""Parse the command line, and run the subcommand that it names."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from omicsworth.errors import InputError


def _named_file(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not (name and path):
        raise argparse.ArgumentTypeError(f'"{text}" is not NAME=FILE')
    return name, Path(path).expanduser()


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number above 0')
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "omicsworth", description="Which assay predicts the outcome, and does combining assays help?"
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    init = command("init", "write a commented study file, for synthetic data or for your own files")
    init.add_argument("folder", type=Path)
    init.add_argument(
        "--from",
        dest="files",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="draft it from your clinical tables and assays, or from a cBioPortal study's folder",
    )

    check = command("check", "list every problem of a study, or show its patients, jobs and cost")
    check.add_argument("study", type=Path)
    check.add_argument("--download", action="store_true", help="fetch the sources that are not in the cache yet")

    run = command("run", "run a study; further options go to Snakemake, such as -n, --cores 8 or --profile slurm")
    run.add_argument("study", type=Path)
    run.add_argument("snakemake_options", nargs=argparse.REMAINDER)

    status = command("status", "show which folds are done, failed, damaged or waiting, and how to rerun one")
    status.add_argument("study", type=Path)

    predict = command("predict", "score new patients; without --input, describe the model")
    predict.add_argument("model", type=Path)
    predict.add_argument(
        "--input",
        dest="inputs",
        type=_named_file,
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="one for each modality that the model needs",
    )
    predict.add_argument("--output", type=Path, help="a TSV file; by default standard output")

    simulate = command("simulate", "measure the verdicts' error rates on simulated cohorts")
    simulate.add_argument(
        "--output", type=Path, default=Path("results-simulation"), help="scores stored here are reused"
    )
    simulate.add_argument(
        "--protocol", default="ridge", help="ridge (fast; the default), standard, or any other protocol"
    )
    simulate.add_argument("--cohorts", type=_count, default=400, help="per scenario (default: 400)")
    simulate.add_argument(
        "--repeats", type=_count, default=10, help="results are given for these and for one (default: 10)"
    )
    simulate.add_argument(
        "--truth-cohorts", type=_count, default=100, help="fresh cohorts behind each true AUC (default: 100)"
    )
    simulate.add_argument("--seed", type=int, default=2)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    name = options.pop("command")
    try:
        return getattr(import_module(f"omicsworth.cli.{name}"), name)(**options) or 0
    except (InputError, PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as problem:
        print(problem, file=sys.stderr)
        return 2
    except BrokenPipeError:
        return 1  # The reader, such as `head`, has seen enough.
