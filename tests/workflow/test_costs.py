from studies import make_tables, write_study

from omicsworth.workflow.costs import Shapes
from omicsworth.workflow.plan import Plan


def test_a_folder_with_a_file_per_sample_is_costed_by_all_its_files(tmp_path):
    modalities = {
        "joined": {"path": "joined.tsv", "kind": "expression"},
        "apart": {"path": "quant", "samples": "{id}/quant.sf", "kind": "expression"},
    }
    study = write_study(tmp_path, cohort={"modalities": modalities})
    patients = make_tables()["clinical"].index
    text = "gene\t1.5\n" * 1000
    (tmp_path / "joined.tsv").write_text(text * len(patients))
    for patient in patients:
        folder = tmp_path / "quant" / patient
        folder.mkdir(parents=True)
        (folder / "quant.sf").write_text(text)
        (folder / "salmon.log").write_text(text)
    plan = Plan.of_file(study)
    costs = {source.name: Shapes(plan).ingest_cost(source) for source in plan.used_sources}
    assert costs["apart"] == costs["joined"]
