rule fit_models:
    """Tune and fit one fold's base models."""
    input:
        settings=settings_for("fit_models"),
        task=TASK / "task.h5",
        assays=wiring.assays,
        normalization=wiring.normalization,
        selection=FOLD / "selection.h5",
    output:
        FOLD / "base.h5",
    log:
        FOLD / "fit_models.log",
    threads: threads_for("fit_models")
    resources:
        mem_mb=memory_for("fit_models"),
        runtime=minutes_for("fit_models"),
    script:
        "../workflow/scripts/fit_models.py"


rule integrate_models:
    """Combine the base models' scores, and choose `best` from inner scores."""
    input:
        settings=settings_for("integrate_models"),
        task=TASK / "task.h5",
        normalization=wiring.normalization,
        selection=FOLD / "selection.h5",
        base=FOLD / "base.h5",
    output:
        FOLD / "scores.h5",
    log:
        FOLD / "integrate_models.log",
    priority: 1
    threads: threads_for("integrate_models")
    resources:
        mem_mb=memory_for("integrate_models"),
        runtime=minutes_for("integrate_models"),
    script:
        "../workflow/scripts/integrate_models.py"


rule save_model:
    """Save the model that the final fold fitted on all patients."""
    input:
        settings=settings_for("save_model"),
        summary=TASK / "summary.h5",
        assays=wiring.assays,
        normalization=FINAL / "normalization.h5",
        scores=FINAL / "scores.h5",
    output:
        model=layout.model("{cohort}", "{task}"),
        headline=FINAL / "headline.h5",
        facts=TASK / "final.h5",
    log:
        TASK / "save_model.log",
    resources:
        mem_mb=memory_for("save_model"),
        runtime=minutes_for("save_model"),
    script:
        "../workflow/scripts/save_model.py"


rule validate_model:
    """Score a second cohort with the frozen models."""
    input:
        settings=settings_for("validate_model"),
        task=TASK / "task.h5",
        clinical=CLINICAL_TABLE,
        assays=wiring.assays,
        models=wiring.developed_models,
    output:
        TASK / "validation.h5",
    log:
        TASK / "validate_model.log",
    resources:
        mem_mb=memory_for("validate_model"),
        runtime=minutes_for("validate_model"),
    script:
        "../workflow/scripts/validate_model.py"
