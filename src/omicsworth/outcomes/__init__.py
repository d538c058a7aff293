"""What is predicted. Each kind of outcome gives its own strata, metric, loss and calibration."""
