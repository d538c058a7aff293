"""All that knows of Snakemake: the job plan, costs, the output folder and the jobs."""
