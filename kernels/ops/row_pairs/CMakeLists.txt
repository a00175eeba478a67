costvol_add_archive(HOPPER
  SOURCES product.cpp product.cu product_streamed.cu
  IMPORTS kernels/common)
