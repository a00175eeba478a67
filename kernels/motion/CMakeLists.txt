costvol_add_archive(
  SOURCES cpu/steps.cpp cuda/steps.cu
  IMPORTS kernels/common)
