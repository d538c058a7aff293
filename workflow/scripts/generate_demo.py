from pathlib import Path

from omicsworth.jobs.running import logged
from omicsworth.study.demo import write_demo

with logged(snakemake):
    write_demo(Path(snakemake.output[0]).parents[1])
