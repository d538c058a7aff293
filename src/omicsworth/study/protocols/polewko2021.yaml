# Polewko-Klim, Mnich and Rudnicki 2021, J Med Syst 45:45, with every step fitted inside the training fold.
# "Ours" marks what the paper does not state and we reconstructed. The rest is the paper's.
cv:
  folds: 5
  repeats: 30
  inner_folds: 5
normalization:
  adapt: false
  filter: intensities
  smallest_batch: 1 # as sva: a site with one patient makes ComBat mean-only
selection:
  top: 100
  correlation: 0.7
  screen: binomial # ours: the paper does not say which SGoF
  redundancy: any # ours, after the authors' later software
  curve: [5, 10, 25, 50, 100, 200] # ours
  count_uncorrelated: true
methods:
  mdfs1d: {divisions: 3} # ours, after the authors' later software
  mdfs2d: {divisions: 1} # ours, likewise
models:
  clinical: [boruta_forest]
  omics: [utest_forest, mdfs1d_forest, mdfs2d_forest]
  early: [mdfs1d_forest]
  hybrid: [oob, crossfit] # crossfit is ours
  late:
    - {name: super_nnls, combiner: nnls, of: every}
    - {name: super_best_k, combiner: best_k, of: every}
    - {name: super_forest, combiner: forest, of: every}
integration:
  subsets: true
  clinical_selector: boruta
  hybrid_input: mdfs1d_forest
sensitivity:
  enabled: true
  column: oob
  margin: 0.01 # ours
papers: {polewko: true}
