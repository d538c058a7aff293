from omicsworth.study.settings import IntegrateSettings
from omicsworth.workflow.jobs.fold_files import FoldFiles
from omicsworth.workflow.jobs.integrate_models import integrate_models
from omicsworth.workflow.jobs.running import running

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, IntegrateSettings) as job:
    files = FoldFiles(snakemake.wildcards.fold, inputs.task, inputs.normalization)
    integrate_models(job, files, inputs.selection, inputs.base, outputs[0])
