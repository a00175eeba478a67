costvol_add_archive(
  SOURCES cpu/layers.cpp cpu/steps.cpp cuda/layers.cu cuda/steps.cu
  IMPORTS kernels/common)
