costvol_add_archive(
  SOURCES ssim.cpp ssim.cu ssim_backward.cpp ssim_backward.cu
  IMPORTS kernels/common)
