from omicsworth.jobs.ingest import ingest
from omicsworth.jobs.running import running
from omicsworth.study.settings import IngestSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, IngestSettings) as job:
    ingest(job, inputs.get("clinical"), outputs[0], outputs.get("index"))
