# The two cohorts of Polewko-Klim et al. 2021, from cBioPortal. Not yet run against the live host.
# The paper names only the predictors that Boruta kept, and these come first. The others are our choice.
output: results-polewko2021
protocol: polewko2021
cohorts:
  metabric:
    clinical:
      cbioportal: brca_metabric
      predictors: [INTCLUST, COHORT, AGE_AT_DIAGNOSIS, NPI, ER_IHC, BREAST_SURGERY, THREEGENE, CLAUDIN_SUBTYPE,
        CHEMOTHERAPY, RADIO_THERAPY, GRADE, TUMOR_SIZE, TUMOR_STAGE, ER_STATUS, HER2_STATUS, PR_STATUS, ONCOTREE_CODE,
        CELLULARITY, HER2_SNP6, HORMONE_THERAPY, INFERRED_MENOPAUSAL_STATE, LATERALITY, HISTOLOGICAL_SUBTYPE]
      types: {COHORT: nominal}
      # As in the paper, an unknown stage becomes 0 and patients with gaps are left out. The other fillings are ours:
      # they leave 1,396 patients where the paper has 1,394, and without them only 1,140 remain.
      fill: {TUMOR_STAGE: 0, THREEGENE: unrecorded, LATERALITY: unrecorded, CELLULARITY: unrecorded,
        HISTOLOGICAL_SUBTYPE: unrecorded}
      drop_incomplete: true
    modalities:
      expression: {cbioportal: brca_metabric, profile: mrna, kind: expression, shape: [1980, 20600]}
      cna: {cbioportal: brca_metabric, profile: cna, kind: copy_number, shape: [2173, 22544]}
    tasks:
      # The paper's "disease-specific survival", as we infer it from its class counts.
      died: {column: VITAL_STATUS, positive: Died of Disease, negative: Living, exclude: Died of Other Causes}
  blca:
    clinical:
      cbioportal: blca_tcga
      predictors: [HISTOLOGICAL_SUBTYPE, AGE, AJCC_NODES_PATHOLOGIC_PN, AJCC_PATHOLOGIC_TUMOR_STAGE, GRADE, SEX, RACE,
        ETHNICITY, HISTORY_OTHER_MALIGNANCY, AJCC_METASTASIS_PATHOLOGIC_PM, TOBACCO_SMOKING_HISTORY_INDICATOR]
    modalities:
      # The paper took log2 of all three. Beta values and centred RPPA values are used as they are.
      rna: {cbioportal: blca_tcga, profile: rna_seq_v2_mrna, kind: expression, shape: [408, 20437]}
      methylation: {cbioportal: blca_tcga, profile: methylation_hm450, kind: methylation, shape: [413, 16221]}
      rppa: {cbioportal: blca_tcga, profile: rppa, kind: protein, shape: [344, 225]}
    batch: TISSUE_SOURCE_SITE
    tasks:
      died: {column: OS_STATUS, positive: "*DECEASED", negative: "*LIVING"}
