costvol_add_archive(
  SOURCES lattice.cpp cpu/image.cpp cpu/mosaic.cpp cpu/reals.cpp cpu/uncached_copy.cpp cpu/strided_copy.cpp cpu/yuv.cpp
          cuda/image.cu cuda/means.cu cuda/mosaic.cu cuda/pack.cu cuda/strided_copy.cu cuda/yuv.cu
  IMPORTS lib/core)
