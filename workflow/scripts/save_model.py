from omicsworth.study.settings import ModelSettings
from omicsworth.workflow.jobs.running import running
from omicsworth.workflow.jobs.save_model import Outputs, save_model

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, ModelSettings) as job:
    save_model(job, inputs.summary, inputs.normalization, inputs.scores, inputs.assays, Outputs(*outputs))
