costvol_add_archive(
  SOURCES census_loss.cpp census_steps.cpp census_loss.cu
  IMPORTS kernels/common)
