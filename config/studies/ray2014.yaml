# The 47 tasks of Ray et al. 2014, from cBioPortal. Not yet run against the live host.
#
# Today's releases have other patients than the paper's, so counts will differ. The paper's lists of predictors are
# lost; these are ours, and hold nothing that is part of an outcome or is measured after it. Tasks follow the
# definitions in the paper's Table 5 and not its counts, which swap R1 with R2 in both breast sets, and the classes of
# the ovarian survival tasks. In every survival task here, death is the positive class.
#
# Shapes are approximate, and serve only to estimate costs.
# Files under private/ are not public. Until you supply one, its modality or cohort is left out and the rest runs.
output: results-ray2014
protocol: ray2014
cohorts:
  tcga_brca1: # the patients with HM27 methylation
    clinical: &breast
      cbioportal: brca_tcga
      predictors: [AGE, MENOPAUSE_STATUS, RACE, ETHNICITY, HISTORY_OTHER_MALIGNANCY, HISTOLOGICAL_DIAGNOSIS]
    modalities:
      expression: {cbioportal: brca_tcga_pub, profile: mrna, kind: expression, shape: [526, 17300]}
      methylation: {cbioportal: brca_tcga_pub, profile: methylation_hm27, kind: methylation, shape: [310, 14000]}
      rppa: {cbioportal: brca_tcga_pub, profile: rppa, kind: protein, shape: [410, 171]}
      mutations: {cbioportal: brca_tcga_pub, profile: mutations, kind: mutation, shape: [507, 11000]}
    tasks: &breast_tasks
      R1_stage: {column: AJCC_PATHOLOGIC_TUMOR_STAGE, positive: [Stage III*, Stage IV*], negative: [Stage I*, Stage II*]}
      R2_nodes: {column: AJCC_NODES_PATHOLOGIC_PN, positive: [N1*, N2*, N3*], negative: N0*}
      R3_t_stage: {column: AJCC_TUMOR_PATHOLOGIC_PT, positive: [T3*, T4*], negative: [T1*, T2*]}
      R4_er: {column: ER_STATUS_BY_IHC, positive: Positive, negative: Negative, exclude: Indeterminate}
      R5_pr: {column: PR_STATUS_BY_IHC, positive: Positive, negative: Negative, exclude: Indeterminate}
      R6_died_2y: &died {column: OS_STATUS, positive: "*DECEASED", negative: "*LIVING", time: OS_MONTHS, horizon: 24}
      R7_died_3y: {<<: *died, horizon: 36}
      R8_died_4y: {<<: *died, horizon: 48}
  tcga_brca2: # the patients with HM450 methylation
    clinical: *breast
    modalities:
      expression: {cbioportal: brca_tcga, profile: mrna, kind: expression, shape: [529, 17300]}
      methylation: {cbioportal: brca_tcga, profile: methylation_hm450, kind: methylation, shape: [788, 16500]}
      rppa: {cbioportal: brca_tcga, profile: rppa, kind: protein, shape: [892, 226]}
      mutations: {cbioportal: brca_tcga, profile: mutations, kind: mutation, shape: [982, 16000]}
    tasks: *breast_tasks
  tcga_ovca:
    clinical:
      cbioportal: ov_tcga
      predictors: [AGE, RACE, ETHNICITY]
    modalities:
      expression: {cbioportal: ov_tcga, profile: mrna, kind: expression, shape: [558, 17800]}
      methylation: {cbioportal: ov_tcga, profile: methylation_hm27, kind: methylation, shape: [600, 14000]}
      rppa: {cbioportal: ov_tcga, profile: rppa, kind: protein, shape: [436, 208]}
      # Table 5 marks mutations here, but the paper's text and Table 1 have miRNA.
      mirna: {cbioportal: ov_tcga_pub, profile: mirna, kind: mirna, shape: [489, 800]}
    tasks:
      R1_lymphatic_invasion: {column: LYMPHOVASCULAR_INVASION_INDICATOR, positive: "YES", negative: "NO"}
      R2_grade: {column: GRADE, positive: [G3, G4], negative: [G1, G2], exclude: GB}
      R3_stage: {column: CLINICAL_STAGE, positive: [Stage III*, Stage IV*], negative: [Stage I*, Stage II*]}
      R4_venous_invasion: {column: VASCULAR_INVASION_INDICATOR, positive: "YES", negative: "NO"}
      R5_died_1y: {<<: *died, horizon: 12}
      R6_died_2y: {<<: *died, horizon: 24}
      R7_died_3y: {<<: *died, horizon: 36}
      R8_died_4y: {<<: *died, horizon: 48}
      R9_died_5y: {<<: *died, horizon: 60}
      R10_died_6y: {<<: *died, horizon: 72}
      R11_died_7y: {<<: *died, horizon: 84}
  mskcc_prca:
    clinical:
      cbioportal: prad_mskcc
      sample_types: [primary, metastasis]
      predictors: [GLEASON_SCORE_1, GLEASON_SCORE_2]
    modalities: &prostate
      expression: {cbioportal: prad_mskcc, profile: mrna_median_Zscores, kind: expression, shape: [150, 26400]}
      cna: {cbioportal: prad_mskcc, profile: cna, kind: copy_number, shape: [194, 18200]}
      mirna: {path: private/prostate_mirna.tsv, optional: true, kind: mirna}
    tasks:
      # The pathological stage has no T1, so this must be the clinical one.
      R3_t_stage: {column: CLIN_T_STAGE, positive: [T2*, T3*, T4*], negative: T1*}
  mskcc_prca_type:
    clinical:
      cbioportal: prad_mskcc
      sample_types: [primary, metastasis]
    modalities: *prostate
    tasks:
      R2_metastatic: {column: SAMPLE_TYPE, positive: Metasta*, negative: Primary}
  mskcc_prca_nodes: # cBioPortal's copy has no node stage: supply PATIENT_ID, N_STAGE and the Gleason scores
    clinical: {path: private/prostate_nodes.tsv, optional: true, predictors: [GLEASON_SCORE_1, GLEASON_SCORE_2]}
    modalities: *prostate
    tasks:
      R1_nodes: {column: N_STAGE, positive: N1, negative: N0}
  neomark: # the column names are placeholders: change them to those of your copy
    clinical: {path: private/neomark_clinical.tsv, optional: true, predictors: [AGE, SEX]}
    modalities:
      expression: {path: private/neomark_expression.tsv, optional: true, kind: expression}
      imaging: {path: private/neomark_imaging.tsv, optional: true, kind: imaging}
    tasks:
      R1_recurred_1y: {column: RECURRENCE, positive: "YES", negative: "NO", time: MONTHS, horizon: 12}
  metabric:
    clinical:
      cbioportal: brca_metabric
      predictors: [AGE_AT_DIAGNOSIS, INFERRED_MENOPAUSAL_STATE, CELLULARITY, LATERALITY, HISTOLOGICAL_SUBTYPE]
    modalities:
      expression: {cbioportal: brca_metabric, profile: mrna, kind: expression, shape: [1980, 20600]}
      genotypes: {path: private/metabric_genotypes.tsv.gz, optional: true, kind: genotype, shape: [1950, 900000]}
    tasks:
      # These three statuses were called from expression, so expression predicts them almost by definition.
      R1_er: {column: ER_STATUS, positive: Positive, negative: Negative}
      R2_her2: {column: HER2_STATUS, positive: Positive, negative: Negative}
      R3_pr: {column: PR_STATUS, positive: Positive, negative: Negative}
      R4_grade2: {column: GRADE, positive: [2, 3], negative: 1}
      R5_grade3: {column: GRADE, positive: 3, negative: [1, 2]}
      # The paper's stage 0 has 509 patients and today's 24, so it probably held unknown stages. Here those are left out.
      R6_stage1: {column: TUMOR_STAGE, positive: {at_least: 1}, negative: {below: 1}}
      R7_stage2: {column: TUMOR_STAGE, positive: {at_least: 2}, negative: {below: 2}}
      R8_stage3: {column: TUMOR_STAGE, positive: {at_least: 3}, negative: {below: 3}}
      R9_stage4: {column: TUMOR_STAGE, positive: {at_least: 4}, negative: {below: 4}}
      R10_died_1y: {<<: *died, horizon: 12}
      R11_died_2y: {<<: *died, horizon: 24}
      R12_died_3y: {<<: *died, horizon: 36}
      R13_died_4y: {<<: *died, horizon: 48}
      R14_died_5y: {<<: *died, horizon: 60}
      R15_died_6y: {<<: *died, horizon: 72}
      R16_died_7y: {<<: *died, horizon: 84}
