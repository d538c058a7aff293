"""From a task's folds to every result table."""
