# Polewko-Klim's protocol on the public parts of the paper's two cohorts.
output: results-polewko
protocol: polewko2021
cv: {repeats: 2}
cohorts:
  metabric:
    clinical:
      path: ../data/metabric/brca_metabric
      predictors: [INTCLUST, COHORT, AGE_AT_DIAGNOSIS, NPI, ER_IHC, BREAST_SURGERY, THREEGENE, CLAUDIN_SUBTYPE,
        CHEMOTHERAPY, RADIO_THERAPY, GRADE, TUMOR_SIZE, TUMOR_STAGE, ER_STATUS, HER2_STATUS, PR_STATUS, ONCOTREE_CODE,
        CELLULARITY, HER2_SNP6, HORMONE_THERAPY, INFERRED_MENOPAUSAL_STATE, LATERALITY, HISTOLOGICAL_SUBTYPE]
      fill: {TUMOR_STAGE: 0}
    modalities:
      rna: {path: ../data/metabric/expression_zscores.tsv.gz, kind: expression}
      mutations: {path: ../data/metabric/brca_metabric, profile: mutations, kind: mutation}
    tasks:
      died: {column: VITAL_STATUS, positive: Died of Disease, negative: Living, exclude: Died of Other Causes}
  blca:
    clinical:
      path: ../data/tcga_blca/blca_tcga_pub_2017
      predictors: [AGE, HISTOLOGICAL_SUBTYPE, AJCC_NODES_PATHOLOGIC_PN, AJCC_PATHOLOGIC_TUMOR_STAGE, GRADE, SEX, RACE,
        ETHNICITY, HISTORY_OTHER_MALIGNANCY, AJCC_METASTASIS_PATHOLOGIC_PM, TOBACCO_SMOKING_HISTORY_INDICATOR]
    modalities:
      rna: {path: ../data/tcga_blca/rna_zscores.tsv.gz, kind: expression}
      rppa: {path: ../data/tcga_blca/rppa.tsv.gz, kind: protein}
      cna: {path: ../data/tcga_blca/cna.tsv.gz, kind: copy_number}
      mirna: {path: ../data/tcga_blca/mirna_rpm.tsv.gz, kind: mirna}
    batch: TISSUE_SOURCE_SITE
    tasks:
      died: {column: OS_STATUS, positive: "1:DECEASED", negative: "0:LIVING"}
