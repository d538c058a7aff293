from omicsworth.study.settings import NormalizeSettings
from omicsworth.workflow.jobs.normalize import normalize
from omicsworth.workflow.jobs.running import running

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, NormalizeSettings) as job:
    normalize(job, snakemake.wildcards.repeat, inputs.task, inputs.assays, outputs[0])
