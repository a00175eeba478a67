costvol_add_archive(
  SOURCES lookup.cpp lookup.cu lookup_backward.cu lookup_features.cu
  IMPORTS kernels/common)
