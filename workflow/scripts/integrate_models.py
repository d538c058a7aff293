from omicsworth.jobs.fold_files import FoldFiles
from omicsworth.jobs.integrate_models import integrate_models
from omicsworth.jobs.running import running
from omicsworth.study.settings import IntegrateSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, IntegrateSettings) as job:
    files = FoldFiles(snakemake.wildcards.fold, inputs.task, inputs.normalization)
    integrate_models(job, files, inputs.selection, inputs.base, outputs[0])
