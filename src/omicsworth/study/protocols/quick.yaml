# A first look: the standard models on a single split into five folds.
protocol: standard
cv: {repeats: 1}
