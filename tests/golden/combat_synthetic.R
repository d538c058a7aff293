# Writes combat_synthetic.json: generated intensities, and what sva and genefilter make of them.
set.seed(1)
batch <- rep(1:3, c(7, 5, 4))
x <- matrix(rnorm(24 * 16), 24) * runif(24, 0.1, 1) * c(1, 1.6, 0.7)[rep(batch, each = 24)]
x <- round(x + runif(24, 4, 11) + matrix(rnorm(72, 0, 0.3), 24)[, batch], 4)
singleton <- replace(batch, 16, 4)
threshold <- quantile(apply(x, 1, max), 0.25)
bright <- genefilter::genefilter(x, genefilter::filterfun(genefilter::pOverA(0.1, threshold)))
listed <- function(values) paste0("[", paste(signif(values, 10), collapse = ","), "]")
fields <- list(
  values = x, batch = batch, corrected = sva::ComBat(x, batch), singleton = singleton,
  mean_only = sva::ComBat(x, singleton), bright = as.integer(bright), variation = apply(x, 1, function(v) mad(v) / abs(median(v)))
)
writeLines(paste0("{", paste0('"', names(fields), '":', sapply(fields, listed), collapse = ",\n"), "}"), "combat_synthetic.json")
