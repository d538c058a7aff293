from omicsworth.study.settings import TaskSettings
from omicsworth.workflow.jobs.define_task import write_task
from omicsworth.workflow.jobs.running import running

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, TaskSettings) as job:
    write_task(job, inputs.clinical, inputs.indexes, outputs.task, outputs.shape)
