# A study of a SYNTHETIC cohort, whose truth is known: `rna` adds to the clinical data, `protein` only repeats it, and
# `methylation` is noise. To study your own cohort, replace the paths and the column names.

output: results-demo # relative to where the command is run
seed: 1
protocol: standard # quick | standard | ray2014 | polewko2021
cv: {folds: 5, repeats: 2} # overrides the protocol, whose 10 repeats give steadier figures

cohorts:
  demo:
    synthetic: true # says so in the report; remove it for real data
    clinical:
      path: demo/synthetic_clinical.tsv # relative to this file; a list of files is joined on the id
      id: PATIENT_ID
      # Only listed columns are used, because clinical files are full of proxies of the outcome.
      predictors: [AGE, STAGE, SMOKER]
      types:
        STAGE: [I, II, III, IV] # ordered levels; other types are inferred
    modalities:
      # `kind` sets the preprocessing: expression, mirna, methylation, protein, metabolite, microbiome,
      # copy_number, mutation, genotype, imaging or other. Patients may be in rows or in columns.
      rna: {path: demo/synthetic_rna.tsv, kind: expression}
      protein: {path: demo/synthetic_protein.tsv, kind: protein}
      methylation: {path: demo/synthetic_methylation.tsv, kind: methylation}
    batch: SITE # optional: ComBat, fitted on each training fold
    tasks:
      # For survival at a horizon, add `time: <column>` and `horizon: <number>`.
      died: {column: STATUS, positive: [died], negative: [alive]}
