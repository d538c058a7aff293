"""Nested cross-validation: what is fitted in each fold, and on which rows."""
