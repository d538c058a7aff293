from omicsworth.study.settings import IngestSettings
from omicsworth.workflow.jobs.ingest import ingest
from omicsworth.workflow.jobs.running import running

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, IngestSettings) as job:
    ingest(job, inputs.get("clinical"), outputs[0], outputs.get("index"), inputs.get("shared", ()))
