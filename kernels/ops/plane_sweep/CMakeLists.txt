costvol_add_archive(
  SOURCES plane_sweep.cpp plane_sweep.cu
  IMPORTS kernels/common)
