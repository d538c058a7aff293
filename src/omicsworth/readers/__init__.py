"""From a file or a data frame to an assay or a clinical table; downloads; what is known of each format."""
