"""Measure the verdicts' error rates on simulated cohorts whose truth is known."""
