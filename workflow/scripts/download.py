from pathlib import Path

from omicsworth.readers.download import download
from omicsworth.readers.locations import Download
from omicsworth.workflow.jobs.running import logged

with logged(snakemake):
    wanted = Download(snakemake.params.url, Path(snakemake.output[0]), snakemake.params.sha256)
    print(f"{wanted.url} has the SHA-256 {download(wanted)}")
