costvol_add_archive(
  SOURCES convex_upsample.cpp convex_upsample.cu
  IMPORTS kernels/common)
