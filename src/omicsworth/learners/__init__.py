"""Classifiers, each of which fits to a record of plain arrays."""
