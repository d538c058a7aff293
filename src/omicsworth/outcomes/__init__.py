"""What is predicted. Each kind of outcome gives its own strata, metric, loss and calibration."""

# Importing any part of this package makes every kind known to the loader.
from omicsworth.outcomes.binary import Binary

__all__ = ["Binary"]
