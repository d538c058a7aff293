rule normalize:
    """Draw one repeat's folds and fit each training fold's normalization."""
    input:
        settings=settings_for("normalize"),
        task=TASK / "task.h5",
        assays=wiring.assays,
    output:
        REPEAT / "normalization.h5",
    log:
        REPEAT / "normalize.log",
    resources:
        mem_mb=memory_for("normalize"),
        runtime=minutes_for("normalize"),
    script:
        "../workflow/scripts/normalize.py"


rule select_features:
    """Select each modality's features on one training fold, and again in its inner folds."""
    input:
        settings=settings_for("select_features"),
        task=TASK / "task.h5",
        assays=wiring.assays,
        normalization=wiring.normalization,
    output:
        FOLD / "selection.h5",
    log:
        FOLD / "select_features.log",
    threads: threads_for("select_features")
    resources:
        mem_mb=memory_for("select_features"),
        runtime=minutes_for("select_features"),
    script:
        "../workflow/scripts/select_features.py"
