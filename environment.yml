# From a checkout: conda env create -f environment.yml
name: labkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # pip installs jupyterlab, ipywidgets, pandas, altair, papermill, nbval and the rest, as listed
  # in pyproject.toml. conda-forge's py-rattler is older than the one that labkit needs.
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
