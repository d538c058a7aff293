from omicsworth.jobs.fit_models import fit_models
from omicsworth.jobs.fold_files import FoldFiles
from omicsworth.jobs.running import running
from omicsworth.study.settings import FitSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, FitSettings) as job:
    files = FoldFiles(snakemake.wildcards.fold, inputs.task, inputs.normalization, inputs.assays)
    fit_models(job, files, inputs.selection, outputs[0])
