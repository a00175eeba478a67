costvol_add_archive(
  SOURCES cpu/remap.cpp cpu/reproject.cpp cuda/remap.cu cuda/reproject.cu
  IMPORTS kernels/common)
