# From the repository's root: conda env create --file envs/omicsworth.yaml
name: omicsworth
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  # Snakemake is not on conda-forge, so omicsworth and its libraries come from pip. The path is relative to this file.
  - pip:
      - ../
