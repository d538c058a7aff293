# Ray et al. 2014, Sci Rep 4:4411, with scaling fitted inside the training fold.
# The paper fixes the cross-validation, the five classifiers, SVM-RFE and the three families. Its supplement is lost to
# us, so every grid below, and the lists under `late` and `kernel`, are our reconstruction.
cv: {folds: 5, repeats: 10, inner_folds: 5}
normalization: {adapt: false}
methods:
  svmrfe: {step: 0.5, cost: 1}
  svm: {costs: [0.01, 0.1, 1, 10, 100]}
  poly_svm: {costs: [0.01, 0.1, 1, 10, 100], degrees: [1, 2, 3]}
  kernel_ridge: {ridges: [1.0e-10, 1.0e-8, 1.0e-6, 1.0e-4, 0.01, 1], degrees: [1, 2, 3]}
  # Bayesian logistic regression is `ridge` with a Gaussian prior and `lasso` with a Laplace prior.
  ridge: &priors
    variances: [0.0001, 0.001, 0.01, 0.1, 1, 10, 100, 1000, 10000]
    subset_sizes: [10, 50, 250, 1000]
  lasso: *priors
  forest: {trees: 500, mtry: [0.5, 1, 2], subset_sizes: [10, 50, 250, 1000]}
  lssvm: {gammas: [0.01, 0.1, 1, 10, 100, 1000, 10000], weight_steps: 4}
  mkl: {costs: [0.01, 0.1, 1, 10, 100]}
  lp_beta: {nus: [0.8, 0.5, 0.2, 0.1, 0.05]}
models:
  clinical: &classifiers
    - all_svm
    - all_poly_svm
    - all_kernel_ridge
    - all_ridge
    - all_lasso
    - all_forest
    - svmrfe_svm
    - svmrfe_poly_svm
    - svmrfe_kernel_ridge
    - svmrfe_ridge
    - svmrfe_lasso
    - svmrfe_forest
  omics: *classifiers
  # Multi-modal uniform: no selection and selection per modality, then joint selection.
  early: *classifiers
  joint: [svmrfe_svm, svmrfe_poly_svm, svmrfe_kernel_ridge, svmrfe_ridge, svmrfe_lasso, svmrfe_forest]
  # Multi-modal ensemble, of each modality's best model.
  late: [mean, weighted_mean, svm, forest, lp_beta]
  # Multi-modal specific.
  kernel: [lssvm, mkl]
integration:
  clinical_selector: svmrfe
  early_on_pairs: false
papers: {ray: true}
