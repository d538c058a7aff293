rule aggregate:
    """Gather a task's folds. A missing, damaged or outdated one stops it."""
    input:
        settings=settings_for("aggregate"),
        task=TASK / "task.h5",
        scores=wiring.fold_scores,
    output:
        summary=TASK / "summary.h5",
        predictions=layout.predictions("{cohort}", "{task}"),
        folds=layout.root / "folds" / "{cohort}" / "{task}" / "folds.tsv",
    log:
        TASK / "aggregate.log",
    resources:
        mem_mb=memory_for("aggregate"),
        runtime=minutes_for("aggregate"),
    script:
        "../workflow/scripts/aggregate.py"


rule compare:
    """Compute the verdicts and every other table."""
    input:
        settings=settings_for("compare"),
        summaries=wiring.per_task("summary.h5", lambda task: not task.is_external),
        finals=wiring.per_task("final.h5", lambda task: task.has_model),
        validations=wiring.per_task("validation.h5", lambda task: task.is_external),
    output:
        layout.root / "tables" / "performance.tsv",
        layout.root / "tables" / "verdicts.tsv",
        tables=layout.root / "data" / "tables.h5",
    log:
        layout.log("compare"),
    resources:
        mem_mb=memory_for("compare"),
        runtime=minutes_for("compare"),
    script:
        "../workflow/scripts/compare.py"
