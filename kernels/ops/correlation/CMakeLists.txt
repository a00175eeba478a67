costvol_add_archive(
  SOURCES band.cpp band.cu band_backward.cpp band_backward.cu band_backward_tensor.cu band_backward_thin.cu
          band_geometry.cpp band_tensor.cu box_sum.cpp box_sum.cu
  IMPORTS kernels/common)
