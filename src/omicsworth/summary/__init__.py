"""One task's fold files, gathered and joined with its labels."""
