"""The study file, the protocols and the registry of methods. Imports no numeric library, so planning stays quick."""
