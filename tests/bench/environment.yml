# What `make bench` compares with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - opentofu=1.11.5
