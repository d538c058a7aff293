from omicsworth.jobs.normalize import normalize
from omicsworth.jobs.running import running
from omicsworth.study.settings import NormalizeSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, NormalizeSettings) as job:
    normalize(job, snakemake.wildcards.repeat, inputs.task, inputs.assays, outputs[0])
