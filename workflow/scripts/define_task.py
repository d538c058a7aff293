from omicsworth.jobs.define_task import write_task
from omicsworth.jobs.running import running
from omicsworth.study.settings import TaskSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, TaskSettings) as job:
    write_task(job, inputs.clinical, inputs.indexes, outputs.task, outputs.shape)
