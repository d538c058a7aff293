"""Where downloads and compiled kernels are kept. All studies share it, and so must all nodes of a cluster."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("OMICSWORTH_CACHE") or user_cache_path("omicsworth")).expanduser().absolute()
