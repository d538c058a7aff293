from omicsworth.jobs.running import running
from omicsworth.jobs.save_model import Outputs, save_model
from omicsworth.study.settings import ModelSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, ModelSettings) as job:
    save_model(job, inputs.summary, inputs.normalization, inputs.scores, inputs.assays, Outputs(*outputs))
