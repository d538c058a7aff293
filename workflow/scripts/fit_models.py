from omicsworth.study.settings import FitSettings
from omicsworth.workflow.jobs.fit_models import fit_models
from omicsworth.workflow.jobs.fold_files import FoldFiles
from omicsworth.workflow.jobs.running import running

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, FitSettings) as job:
    files = FoldFiles(snakemake.wildcards.fold, inputs.task, inputs.normalization, inputs.assays)
    fit_models(job, files, inputs.selection, outputs[0])
