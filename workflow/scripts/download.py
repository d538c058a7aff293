from pathlib import Path

from omicsworth.readers.download import download
from omicsworth.readers.locations import Download
from omicsworth.workflow.jobs.running import logged
from omicsworth.workflow.stamps import note_download

with logged(snakemake):
    wanted = Download(snakemake.params.url, Path(snakemake.output[0]), snakemake.params.sha256)
    digest = download(wanted)
    note_download(wanted.path, digest)
    print(f"{wanted.url} has the SHA-256 {digest}")
