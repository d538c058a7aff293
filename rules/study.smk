from pathlib import Path

from omicsworth.workflow.bundle import DEMO_STUDY
from omicsworth.study.fields import NAME_PATTERN
from omicsworth.workflow.wiring import Wiring, one_of

# Snakemake merges config files, so the demo is loaded only when there is no study.
if not workflow.configfiles and "cohorts" not in config:

    configfile: DEMO_STUDY


wiring = Wiring(config, workflow.configfiles, in_job=workflow.remote_exec)
layout = wiring.layout
settings_for, memory_for = wiring.settings_for, wiring.memory_for
minutes_for, threads_for = wiring.minutes_for, wiring.threads_for

CLINICAL_TABLE = layout.data("{cohort}", "clinical")
TASK = Path(layout.task("{cohort}", "{task}", ""))
REPEAT = Path(layout.fold("{cohort}", "{task}", "{repeat}", ""))
FOLD = Path(layout.fold("{cohort}", "{task}", "{fold}", ""))
FINAL = Path(layout.fold("{cohort}", "{task}", "final", ""))


wildcard_constraints:
    cohort=NAME_PATTERN,
    task=NAME_PATTERN,
    repeat=r"r\d{2,3}|final",
    fold=r"r\d{2,3}/f\d+|final",


rule freeze_settings:
    """Write one stage's options under their hash. A new file here is what makes Snakemake redo the stage."""
    output:
        layout.settings("{scope}", "{stage,[a-z_]+}-{digest,[0-9a-f]+}.json"),
    priority: 3
    localrule: True
    params:
        text=wiring.settings_text,
    script:
        "../workflow/scripts/freeze_settings.py"
