# Our own protocol, from neither paper. docs/validation.md says how its defaults were settled.
cv: {folds: 5, repeats: 10, inner_folds: 5}
normalization: {clip: 0.01}
methods:
  lasso: {variances: [0.02, 0.08, 0.3, 1.2, 5]}
models:
  clinical: [all_ridge, all_bayes, all_forest]
  omics: [all_ridge, all_bayes, all_lasso, utest_forest]
  early: [utest_bayes]
  clinical_first: true
  late: [mean, nnls]
  hybrid: [crossfit, oob]
  best: average
