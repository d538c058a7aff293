from omicsworth.study.settings import ScreenSettings
from omicsworth.workflow.jobs.running import running
from omicsworth.workflow.jobs.screen_task import write_screened_task

with running(snakemake, ScreenSettings) as job:
    write_screened_task(job, snakemake.input.patients, snakemake.input.assays, snakemake.output[0])
