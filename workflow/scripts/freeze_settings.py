from pathlib import Path

from omicsworth.workflow.jobs.freeze_settings import freeze_settings

freeze_settings(Path(snakemake.output[0]), snakemake.params.text)
