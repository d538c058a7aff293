rule report:
    """Draw the figures and write the page."""
    input:
        settings=settings_for("report"),
        tables=layout.root / "data" / "tables.h5",
    output:
        page=layout.root / "report.html",
    log:
        layout.log("report"),
    resources:
        mem_mb=memory_for("report"),
        runtime=minutes_for("report"),
    script:
        "../workflow/scripts/report.py"
