"""Transforms that are fitted on training rows and applied unchanged to any other row."""
