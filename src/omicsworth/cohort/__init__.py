"""Who is in a task and with which outcome, and what in their data could mislead."""
