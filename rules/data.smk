from omicsworth.core.cache import cache_folder
from omicsworth.workflow.demo import demo_files

# A file that is in the cache already, perhaps placed by hand, has no rule, so not even --forceall deletes it.
ABSENT_DOWNLOADS = {path.name: own for path, own in wiring.plan.downloads.items() if not path.exists()}


rule download:
    """Fetch a source on the submit host, since compute nodes are often offline."""
    output:
        cache_folder() / "downloads" / "{file}",
    log:
        layout.log("download/{file}"),
    wildcard_constraints:
        file=one_of(list(ABSENT_DOWNLOADS)),
    priority: 2
    localrule: True
    params:
        url=lambda wildcards: ABSENT_DOWNLOADS[wildcards.file].url,
        sha256=lambda wildcards: ABSENT_DOWNLOADS[wildcards.file].sha256,
    script:
        "../workflow/scripts/download.py"


if wiring.plan.is_demo:

    rule generate_demo:
        """Write the synthetic cohort."""
        output:
            demo_files(wiring.plan.folder),
        log:
            layout.log("generate_demo"),
        localrule: True
        script:
            "../workflow/scripts/generate_demo.py"


rule ingest_clinical:
    """Join a cohort's clinical files into one row per patient."""
    input:
        settings=settings_for("ingest"),
        origins=wiring.origins,
    output:
        CLINICAL_TABLE,
    log:
        layout.log("ingest/{cohort}/clinical"),
    priority: 2
    localrule: True
    script:
        "../workflow/scripts/ingest.py"


def shared_indexes(wildcards):
    cohorts = wiring.plan.sources[wildcards.cohort, wildcards.name].shared_with
    return [layout.data(cohort, f"{wildcards.name}.index") for cohort in cohorts]


rule ingest:
    """Store one assay as HDF5, matched to the cohort's patients."""
    input:
        settings=settings_for("ingest"),
        origins=wiring.origins,
        clinical=CLINICAL_TABLE,
        shared=shared_indexes,
    output:
        layout.data("{cohort}", "{name}"),
        index=layout.data("{cohort}", "{name}.index"),
    log:
        layout.log("ingest/{cohort}/{name}"),
    wildcard_constraints:
        name=one_of([name for _, name in wiring.plan.sources if name != "clinical"]),
    priority: 2
    resources:
        mem_mb=memory_for("ingest"),
        runtime=minutes_for("ingest"),
    script:
        "../workflow/scripts/ingest.py"


rule define_task:
    """Label the patients, and refuse a task that cannot be cross-validated. Its priority puts that before any fit."""
    input:
        settings=settings_for("define_task"),
        clinical=CLINICAL_TABLE,
        indexes=wiring.indexes,
    output:
        task=TASK / "patients.h5",
        shape=TASK / "shape.json",
    log:
        TASK / "define_task.log",
    priority: 2
    localrule: True
    script:
        "../workflow/scripts/define_task.py"


rule screen_task:
    """Keep replicates together, and look for what could make a result too good to be true."""
    input:
        settings=settings_for("screen_task"),
        patients=TASK / "patients.h5",
        assays=wiring.assays,
    output:
        TASK / "task.h5",
    log:
        TASK / "screen_task.log",
    priority: 2
    resources:
        mem_mb=memory_for("screen_task"),
        runtime=minutes_for("screen_task"),
    script:
        "../workflow/scripts/screen_task.py"
