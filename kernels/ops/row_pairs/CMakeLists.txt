costvol_add_archive(
  SOURCES product.cpp product.cu
  IMPORTS kernels/common)
