# The clients that the Python tests load outputs with, and the tools that check scripts/.
channels: [conda-forge]
dependencies:
  - python=3.12 # a later one holds back PyTorch, and version ranges make the solver take minutes
  - numpy
  - pandas
  - pyarrow
  - webdataset
  - datasets
  - pytorch-cpu
  - pytest
  - ruff
  - mypy
