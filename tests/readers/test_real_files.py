"""Every file of real patient data loads as it is. The sizes are those that its description gives."""

import pytest
from references import outside

from omicsworth.readers.assay_file import read_assay
from omicsworth.readers.clinical_file import read_clinical
from omicsworth.readers.locations import find_files
from omicsworth.study.sources import ClinicalSource, ModalitySource

BLCA, BRCA, METABRIC = "tcga_blca/blca_tcga_pub_2017", "tcga_brca/brca_tcga", "metabric/brca_metabric"
KAGGLE, PROSTATE, DLDCCC = (
    "metabric/METABRIC_RNA_Mutation.csv.gz",
    "prad_mskcc/prad_mskcc",
    "cbioportal_formats/brca_dldccc_2022",
)


def clinical(path):
    source = ClinicalSource(path="x", id="array" if "bladderbatch" in str(path) else "PATIENT_ID")
    return read_clinical(find_files([path], source, path).tables, source)


def test_every_clinical_table_loads():
    paths = [path for path in outside("data").rglob("*clinical*") if not path.name.startswith("meta_")]
    assert len(paths) > 20
    for path in paths:
        table = clinical(path)
        assert len(table.patients) > 50
        assert all(len(table.column(name).values()) == len(table.patients) for name in table.names)


@pytest.mark.parametrize(
    ("study", "file", "options", "samples", "features"),
    [
        (METABRIC, "metabric/expression_zscores.tsv.gz", {}, 1904, 489),
        ("metabric/brca_metabric_old_layout", "metabric/expression_zscores.tsv.gz", {}, 1904, 489),
        (METABRIC, METABRIC, {"profile": "mutations", "kind": "mutation"}, 2433, 173),
        (KAGGLE, KAGGLE, {"columns": "brca1..ugt2b7"}, 1904, 489),
        (KAGGLE, KAGGLE, {"columns": "*_mut", "kind": "mutation"}, 1904, 173),
        (BLCA, "tcga_blca/rna_zscores.tsv.gz", {}, 373, 2814),
        (BLCA, "tcga_blca/cna.tsv.gz", {}, 373, 248),
        (BLCA, "tcga_blca/rppa.tsv.gz", {}, 344, 208),
        (BLCA, "tcga_blca/mirna_rpm.tsv.gz", {}, 431, 1046),
        (BRCA, "tcga_brca/rna_zscores.tsv.gz", {}, 956, 1558),
        (BRCA, "tcga_brca/cna.tsv.gz", {}, 956, 1333),
        (BRCA, "tcga_brca/mirna_rpm.tsv.gz", {}, 1190, 1046),
        (BRCA, "tcga_brca/methylation.tsv.gz", {}, 348, 574),
        (BRCA, "tcga_brca/brca_tcga_pan_can_atlas_2018", {"profile": "rppa"}, 876, 198),
        (PROSTATE, "prad_mskcc/cna_logratio.tsv.gz", {}, 218, 18_062),
        (PROSTATE, "prad_mskcc/cna_gistic.tsv.gz", {}, 194, 17_832),
        (PROSTATE, PROSTATE, {"profile": "mutations", "kind": "mutation"}, None, None),
        (DLDCCC, DLDCCC, {"profile": "data_cna.txt"}, None, None),
        ("bladderbatch/clinical.tsv", "bladderbatch/expression.tsv.gz", {}, 57, 22_283),
    ],
)
def test_every_matrix_loads(study, file, options, samples, features):
    source, path = ModalitySource(**{"path": "x", "kind": "other"} | options), outside(f"data/{file}")
    files = find_files([path], source, path)
    assay = read_assay(files, source, clinical(outside(f"data/{study}")).roster(), ["PATIENT_ID"])
    assert len(assay.patients) > 2 * len(assay.set_aside)
    assert len(set(assay.features)) == assay.values.shape[1] > 50
    if samples:
        assert (len(assay.patients) + len(assay.set_aside), len(assay.features)) == (samples, features)
