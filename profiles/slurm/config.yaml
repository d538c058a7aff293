executor: slurm
jobs: 1000
local-cores: 2
# The default scheduler solves an integer program in every round, which is too slow for thousands of jobs.
scheduler: greedy
scheduler-subsample: 200
max-jobs-per-timespan: 10/1s
keep-going: true
rerun-incomplete: true
# Here and not in the rules, where a retry would run in the same allocation with the same memory.
retries: 2
latency-wait: 60
# With sacct, a cancelled job hangs the controller.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 20
