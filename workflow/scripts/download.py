from pathlib import Path

from omicsworth.cohort.download import download
from omicsworth.cohort.sources import Download
from omicsworth.jobs.running import logged

with logged(snakemake):
    wanted = Download(snakemake.params.url, Path(snakemake.output[0]), snakemake.params.sha256)
    print(f"{wanted.url} has the SHA-256 {download(wanted)}")
