"""The subcommands of `omicsworth`. Each is imported only when it is run."""
