from pathlib import Path

from omicsworth.workflow.demo import write_demo
from omicsworth.workflow.jobs.running import logged

with logged(snakemake):
    write_demo(Path(snakemake.output[0]).parents[1])
