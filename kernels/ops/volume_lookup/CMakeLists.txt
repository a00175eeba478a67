costvol_add_archive(
  SOURCES volume_lookup.cpp volume_lookup.cu
  IMPORTS kernels/common)
