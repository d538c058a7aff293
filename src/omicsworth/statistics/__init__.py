"""Intervals, tests and verdicts, from arrays to arrays."""
