# The models for which an independent prototype gives reference AUCs.
output: results-reference
protocol: standard
cv: {repeats: 3}
normalization: {clip: 0}
models:
  clinical: [all_ridge, all_forest]
  omics: [all_ridge, utest_forest]
  late: [{combiner: mean, of: all_ridge}]
  hybrid: [oob, crossfit]
cohorts:
  metabric:
    clinical:
      path: ../data/metabric/brca_metabric
      predictors: [INTCLUST, COHORT, AGE_AT_DIAGNOSIS, NPI, ER_IHC, BREAST_SURGERY, THREEGENE, CLAUDIN_SUBTYPE,
        CHEMOTHERAPY, RADIO_THERAPY, GRADE, TUMOR_SIZE, TUMOR_STAGE, ER_STATUS, HER2_STATUS, PR_STATUS, ONCOTREE_CODE]
    modalities:
      rna: {path: ../data/metabric/expression_zscores.tsv.gz, kind: expression}
    tasks:
      died: {column: VITAL_STATUS, positive: Died of Disease, negative: Living, exclude: Died of Other Causes}
  blca:
    clinical:
      path: ../data/tcga_blca/blca_tcga_pub_2017
      predictors: [AGE, HISTOLOGICAL_SUBTYPE, AJCC_NODES_PATHOLOGIC_PN, AJCC_PATHOLOGIC_TUMOR_STAGE, GRADE]
    modalities:
      rna: {path: ../data/tcga_blca/rna_zscores.tsv.gz, kind: expression}
    tasks:
      died: {column: OS_STATUS, positive: "1:DECEASED", negative: "0:LIVING"}
