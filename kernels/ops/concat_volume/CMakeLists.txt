costvol_add_archive(
  SOURCES concat_volume.cpp concat_volume.cu
  IMPORTS kernels/common)
