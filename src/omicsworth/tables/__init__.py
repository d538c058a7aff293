"""Every result table, from the tasks' summaries."""
