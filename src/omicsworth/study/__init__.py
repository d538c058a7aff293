"""The study file, the protocols and the job plan. Imports no numeric library, so that planning stays quick."""
