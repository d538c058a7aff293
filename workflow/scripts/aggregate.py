from omicsworth.study.settings import AggregateSettings
from omicsworth.workflow.jobs.aggregate import aggregate
from omicsworth.workflow.jobs.running import running

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, AggregateSettings) as job:
    aggregate(job, inputs.task, inputs.scores, outputs.summary, outputs.predictions, outputs.folds)
