"""One module per rule: read its files, call the package, write its result."""
