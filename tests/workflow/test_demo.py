from studies import command, table


def test_the_demo_finds_that_only_the_informative_assay_helps(tmp_path):
    command(tmp_path, "omicsworth", "init", ".")
    command(tmp_path, "omicsworth", "run", "study.yaml", "--config", "cv={repeats: 1}")
    added = table(tmp_path, "verdicts").query("question == 'added_value'")
    assert list(added.query("verdict == 'helps'")["modalities"]) == ["clinical+rna"]
    assert len(added) == 3
    assert "Synthetic data" in (tmp_path / "results" / "report.html").read_text()
