# TensorFlow has an environment of its own, since it holds back the libraries that it shares with PyTorch.
channels: [conda-forge]
dependencies:
  - python=3.12
  - tensorflow-cpu
