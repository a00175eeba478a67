costvol_add_archive(
  SOURCES cpu/ground.cpp cpu/remap.cpp cpu/reproject.cpp cpu/scan.cpp cpu/voxels.cpp
          cuda/ground.cu cuda/remap.cu cuda/reproject.cu cuda/scan.cu cuda/voxels.cu
  IMPORTS kernels/common)
