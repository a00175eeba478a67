costvol_add_archive(
  SOURCES warp.cpp warp.cu warp_backward.cpp warp_backward.cu
  IMPORTS kernels/common)
