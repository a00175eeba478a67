costvol_add_archive(HOPPER
  SOURCES lookup.cpp lookup.cu lookup_backward.cu lookup_features.cu lookup_rows.cu
  IMPORTS kernels/common kernels/ops/row_pairs)
