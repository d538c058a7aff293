from omicsworth.jobs.fold_files import FoldFiles
from omicsworth.jobs.running import running
from omicsworth.jobs.select_features import select_features
from omicsworth.study.settings import SelectSettings

inputs, outputs = snakemake.input, snakemake.output
with running(snakemake, SelectSettings) as job:
    files = FoldFiles(snakemake.wildcards.fold, inputs.task, inputs.normalization, inputs.assays)
    select_features(job, files, outputs[0])
