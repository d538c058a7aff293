"""Where the Snakefile, the rules and the profiles are: inside an installed package, or else in the checkout."""

from pathlib import Path

_PACKAGED = Path(__file__).parents[1] / "bundled"
WORKFLOW = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3]
SNAKEFILE = WORKFLOW / "Snakefile"
DEMO_STUDY = WORKFLOW / "config" / "config.yaml"
