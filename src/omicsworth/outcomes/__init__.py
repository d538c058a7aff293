"""What is predicted. Each kind of outcome gives its own strata, metric, loss and calibration."""

from omicsworth.outcomes.binary import Binary

KINDS = {kind.kind: kind for kind in (Binary,)}
"""Importing any part of this package makes every kind known to the loader."""
