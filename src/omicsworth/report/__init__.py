"""The figures and the page, drawn from the result tables."""
