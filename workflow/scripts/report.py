from omicsworth.jobs.report import report
from omicsworth.jobs.running import running
from omicsworth.study.settings import ReportSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, ReportSettings) as job:
    report(job, inputs.tables, outputs.page)
