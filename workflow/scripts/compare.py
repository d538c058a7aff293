from omicsworth.study.settings import CompareSettings
from omicsworth.workflow.jobs.compare import compare
from omicsworth.workflow.jobs.running import running

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, CompareSettings) as job:
    compare(job, inputs.summaries, inputs.finals, inputs.validations, outputs.tables)
