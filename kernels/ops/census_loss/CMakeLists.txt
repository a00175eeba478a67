costvol_add_archive(
  SOURCES census_loss.cpp census_loss.cu
  IMPORTS kernels/common)
