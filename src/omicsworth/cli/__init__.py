"""The `omicsworth` command. Each subcommand is imported only when it is run."""

from omicsworth.cli.arguments import main

__all__ = ["main"]
