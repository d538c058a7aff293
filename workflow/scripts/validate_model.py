from omicsworth.study.settings import ValidateSettings
from omicsworth.workflow.jobs.running import running
from omicsworth.workflow.jobs.validate_model import validate_model

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, ValidateSettings) as job:
    validate_model(job, inputs.task, inputs.clinical, inputs.assays, inputs.models, outputs[0])
