# TensorFlow has an environment of its own, since it holds back Python and NumPy.
channels: [conda-forge]
dependencies:
  - tensorflow-cpu>=2.19
