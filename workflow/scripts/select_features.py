from omicsworth.study.settings import SelectSettings
from omicsworth.workflow.jobs.fold_files import FoldFiles
from omicsworth.workflow.jobs.running import running
from omicsworth.workflow.jobs.select_features import select_features

inputs = snakemake.input
outputs = snakemake.output
with running(snakemake, SelectSettings) as job:
    files = FoldFiles(snakemake.wildcards.fold, inputs.task, inputs.normalization, inputs.assays)
    select_features(job, files, outputs[0])
