costvol_add_archive(
  SOURCES soft_argmin.cpp soft_argmin.cu
  IMPORTS kernels/common)
