# Ray's protocol on eight tasks of three public cohorts.
output: results-ray
protocol: ray2014
cv: {repeats: 1}
cohorts:
  brca:
    clinical:
      path: ../data/tcga_brca/brca_tcga
      predictors: [AGE, MENOPAUSE_STATUS, RACE, ETHNICITY, HISTORY_OTHER_MALIGNANCY, HISTOLOGICAL_DIAGNOSIS]
    modalities:
      rna: {path: ../data/tcga_brca/rna_zscores.tsv.gz, kind: expression}
      rppa: {path: ../data/tcga_brca/brca_tcga_pan_can_atlas_2018, profile: rppa, kind: protein}
      methylation: {path: ../data/tcga_brca/methylation.tsv.gz, kind: methylation}
    tasks:
      er: {column: ER_STATUS_BY_IHC, positive: Positive, negative: Negative, exclude: Indeterminate}
      pr: {column: PR_STATUS_BY_IHC, positive: Positive, negative: Negative, exclude: Indeterminate}
      nodes: {column: AJCC_NODES_PATHOLOGIC_PN, positive: [N1*, N2*, N3*], negative: N0*}
      stage: {column: AJCC_PATHOLOGIC_TUMOR_STAGE, positive: [Stage III*, Stage IV*], negative: [Stage I*, Stage II*]}
      t_stage: {column: AJCC_TUMOR_PATHOLOGIC_PT, positive: [T3*, T4*], negative: [T1*, T2*]}
  metabric:
    clinical:
      path: ../data/metabric/brca_metabric
      predictors: [AGE_AT_DIAGNOSIS, INFERRED_MENOPAUSAL_STATE, CELLULARITY, LATERALITY, HISTOLOGICAL_SUBTYPE]
    modalities:
      rna: {path: ../data/metabric/expression_zscores.tsv.gz, kind: expression}
    where: {COHORT: 1} # one of its five parts: with all 1,800 patients a fold takes minutes
    tasks:
      died_5y: {column: OS_STATUS, positive: "1:DECEASED", negative: "0:LIVING", time: OS_MONTHS, horizon: 60}
  prostate:
    clinical:
      path: ../data/prad_mskcc/prad_mskcc
      predictors: [GLEASON_SCORE_1, GLEASON_SCORE_2]
    modalities:
      cna: {path: ../data/prad_mskcc/cna_logratio.tsv.gz, kind: copy_number}
    tasks:
      t_stage: {column: CLIN_T_STAGE, positive: [T2*, T3*, T4*], negative: T1*}
      recurred: {column: DFS_STATUS, positive: Recurred, negative: DiseaseFree}
