# Fitted on three of METABRIC's five parts, and validated on the other two.
output: results-external
protocol: quick
cohorts:
  parts_1_to_3: &metabric
    clinical:
      path: ../data/metabric/brca_metabric
      predictors: [AGE_AT_DIAGNOSIS, NPI, GRADE, TUMOR_SIZE, ER_STATUS, HER2_STATUS, PR_STATUS, CHEMOTHERAPY]
    modalities:
      rna: {path: ../data/metabric/expression_zscores.tsv.gz, kind: expression}
    where: {COHORT: [1, 2, 3]}
    tasks:
      died: {column: VITAL_STATUS, positive: Died of Disease, negative: Living, exclude: Died of Other Causes}
  parts_4_and_5:
    <<: *metabric
    where: {COHORT: [4, 5]}
    validates: parts_1_to_3
