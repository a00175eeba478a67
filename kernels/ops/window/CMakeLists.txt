costvol_add_archive(
  SOURCES window.cpp window.cu
  IMPORTS kernels/common)
