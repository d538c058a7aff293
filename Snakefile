include: "rules/study.smk"
include: "rules/data.smk"
include: "rules/features.smk"
include: "rules/models.smk"
include: "rules/statistics.smk"
include: "rules/report.smk"


rule all:
    input:
        wiring.everything,
    default_target: True
    localrule: True
