from omicsworth.study.settings import ReportSettings
from omicsworth.workflow.jobs.running import running
from omicsworth.workflow.jobs.write_report import report

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, ReportSettings) as job:
    report(job, inputs.tables, outputs.page)
