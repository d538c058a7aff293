from omicsworth.jobs.aggregate import aggregate
from omicsworth.jobs.running import running
from omicsworth.study.settings import AggregateSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, AggregateSettings) as job:
    aggregate(job, inputs.task, inputs.scores, outputs.summary, outputs.predictions, outputs.folds)
