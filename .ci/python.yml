# The clients that the Python tests load outputs with, and the tools that check scripts/.
channels: [conda-forge]
dependencies:
  - python>=3.12
  - numpy
  - pandas
  - pyarrow
  - webdataset
  - datasets
  - pytorch-cpu>=2.13
  - pytest
  - ruff
  - mypy>=2.3
