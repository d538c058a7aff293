from omicsworth.jobs.compare import compare
from omicsworth.jobs.running import running
from omicsworth.study.settings import CompareSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, CompareSettings) as job:
    compare(job, inputs.summaries, inputs.finals, inputs.validations, outputs.tables)
