# Twelve real tasks. The defaults of `standard` were settled on simulations and on the tasks named dev_*.
output: results-twelve-tasks
protocol: standard
cv: {repeats: 2}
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
      dev_grade3: {column: GRADE, positive: 3, negative: [1, 2], exclude_predictors: [GRADE, NPI, CHEMOTHERAPY]}
      dev_relapse_3y: {column: RFS_STATUS, positive: "1:*", negative: "0:*", time: RFS_MONTHS, horizon: 36}
  blca:
    clinical:
      path: ../data/tcga_blca/blca_tcga_pub_2017
      predictors: [AGE, HISTOLOGICAL_SUBTYPE, AJCC_NODES_PATHOLOGIC_PN, AJCC_PATHOLOGIC_TUMOR_STAGE, GRADE]
    modalities:
      rna: {path: ../data/tcga_blca/rna_zscores.tsv.gz, kind: expression}
      rppa: {path: ../data/tcga_blca/rppa.tsv.gz, kind: protein}
      mirna: {path: ../data/tcga_blca/mirna_rpm.tsv.gz, kind: mirna}
    tasks:
      died: {column: OS_STATUS, positive: "1:DECEASED", negative: "0:LIVING", modalities: [rna]}
      papillary: {column: HISTOLOGICAL_SUBTYPE, positive: Papillary, negative: Non-Papillary,
        exclude_predictors: [HISTOLOGICAL_SUBTYPE]}
      dev_recurred: {column: DFS_STATUS, positive: "1:*", negative: "0:*"}
      dev_nodes: {column: AJCC_NODES_PATHOLOGIC_PN, positive: [N1, N2, N3], negative: N0,
        exclude_predictors: [AJCC_NODES_PATHOLOGIC_PN, AJCC_PATHOLOGIC_TUMOR_STAGE]}
  brca:
    clinical:
      path: ../data/tcga_brca/brca_tcga
      predictors: [AGE, MENOPAUSE_STATUS, RACE, HISTOLOGICAL_DIAGNOSIS, AJCC_TUMOR_PATHOLOGIC_PT]
    modalities:
      rna: {path: ../data/tcga_brca/rna_zscores.tsv.gz, kind: expression}
      rppa: {path: ../data/tcga_brca/brca_tcga_pan_can_atlas_2018, profile: rppa, kind: protein}
      cna: {path: ../data/tcga_brca/cna.tsv.gz, kind: copy_number}
    tasks:
      pr: {column: PR_STATUS_BY_IHC, positive: Positive, negative: Negative, exclude: Indeterminate}
      nodes: {column: AJCC_NODES_PATHOLOGIC_PN, positive: [N1*, N2*, N3*], negative: N0*}
      dev_her2: {column: IHC_HER2, positive: Positive, negative: Negative, exclude: [Equivocal, Indeterminate]}
  prostate:
    clinical:
      path: ../data/prad_mskcc/prad_mskcc
      predictors: [GLEASON_SCORE_1, GLEASON_SCORE_2, CLIN_T_STAGE]
    modalities:
      cna: {path: ../data/prad_mskcc/cna_logratio.tsv.gz, kind: copy_number}
    tasks:
      recurred: {column: DFS_STATUS, positive: Recurred, negative: DiseaseFree}
      dev_extraprostatic: {column: PATH_T_STAGE, positive: [T3*, T4*], negative: T2*}
