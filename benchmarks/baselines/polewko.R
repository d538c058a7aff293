# The forests of one fold of `polewko2021`, on the files that polewko.py writes. The last set is the outer one.
suppressMessages({ library(ranger); library(Boruta) })
source("settings.R")
set.seed(1)
data <- as.matrix(read.csv("data.csv")); chosen <- read.csv("chosen.csv"); parts <- read.csv("parts.csv")
y <- factor(data[, "label"]); outer <- max(parts$set); sets <- seq_len(outer)
train <- lapply(sets, function(set) parts$row[parts$set == set & parts$held == 0])
held <- lapply(sets, function(set) parts$row[parts$set == set & parts$held == 1])

auc <- function(scores, rows) {
  cases <- y[rows] == 1
  (mean(rank(scores[rows])[cases]) - (sum(cases) + 1) / 2) / sum(!cases)
}

# A score per patient: out of bag for the set's training rows, and from the whole forest for its held rows.
forest <- function(x, set, score_held = TRUE) {
  scores <- rep(0.5, length(y))
  if (ncol(x) == 0) return(scores)
  fit <- ranger(x = x[train[[set]], , drop = FALSE], y = y[train[[set]]], num.trees = trees, probability = TRUE,
                min.node.size = 1, num.threads = 1, write.forest = score_held, verbose = FALSE)
  scores[train[[set]]] <- fit$predictions[, "1"]
  if (score_held) scores[held[[set]]] <- predict(fit, x[held[[set]], , drop = FALSE], num.threads = 1)$predictions[, "1"]
  scores
}
nested <- function(inputs) lapply(sets, function(set) forest(inputs(set), set))
cross_fitted <- function(model) {
  scores <- model[[outer]]
  for (set in sets[-outer]) scores[held[[set]]] <- model[[set]][held[[set]]]
  scores
}

confirmed <- lapply(sets, function(set) {
  decision <- Boruta(data[train[[set]], clinical], y[train[[set]]], num.trees = trees, num.threads = 1)$finalDecision
  clinical[decision == if (any(decision == "Confirmed")) "Confirmed" else "Tentative"]
})
selected <- function(set, assay, test, size = top) {
  head(chosen$column[chosen$set == set & chosen$assay == assay & chosen$test == test], size)
}
columns <- function(names) data[, names, drop = FALSE]

models <- list("boruta_forest:clinical" = nested(function(set) columns(confirmed[[set]])))
for (assay in assays) for (test in tests) {
  models[[paste0(test, "_forest:", assay)]] <- nested(function(set) columns(selected(set, assay, test)))
  for (size in curve) forest(columns(selected(outer, assay, test, size)), outer)
}

hybrid_inputs <- function(some, set, oob) {
  scores <- sapply(models[paste0("mdfs1d_forest:", some)], function(own) if (oob) own[[set]] else cross_fitted(own))
  cbind(columns(confirmed[[set]]), scores)
}
for (count in seq_along(assays)) for (some in combn(assays, count, simplify = FALSE)) {
  members <- paste(c("clinical", some), collapse = "+")
  add <- function(name, inputs) models[[paste0(name, ":", members)]] <<- nested(inputs)
  if (count %in% c(1, length(assays))) add("early_mdfs1d_forest", function(set) {
    columns(c(confirmed[[set]], unlist(lapply(some, function(assay) selected(set, assay, "mdfs1d")))))
  })
  base <- sapply(models[c("boruta_forest:clinical", paste0(tests, "_forest:", rep(some, each = 3)))], cross_fitted)
  add("super_forest", function(set) base)
  add("hybrid_oob", function(set) hybrid_inputs(some, set, TRUE))
  add("hybrid_crossfit", function(set) hybrid_inputs(some, set, FALSE))
}

# Sensitivity: drop each variable in turn, then eliminate the weakest and refit at each size.
full <- hybrid_inputs(assays, outer, TRUE); crossed <- hybrid_inputs(assays, outer, FALSE); left <- colnames(full)
for (name in left) forest(full[, setdiff(left, name), drop = FALSE], outer)
repeat {
  nested(function(set) cbind(data[, clinical], hybrid_inputs(assays, set, TRUE))[, left, drop = FALSE])
  if (length(left) == 1) break
  without <- sapply(left, function(name) {
    auc(forest(crossed[, setdiff(left, name), drop = FALSE], outer, FALSE), train[[outer]])
  })
  left <- left[-which.max(without)]
}
write.csv(sapply(models, function(own) own[[outer]][held[[outer]]]), "scores.csv", row.names = FALSE)
