# Our own protocol, from neither paper.
cv: {folds: 5, repeats: 10, inner_folds: 5}
normalization: {clip: 0.01}
models:
  clinical: [all_ridge, all_forest]
  omics: [all_ridge, utest_forest]
  late: [{combiner: mean, of: all_ridge}]
  hybrid: [crossfit, oob]
