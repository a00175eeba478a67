costvol_add_archive(
  SOURCES models.cpp cpu/search.cpp cpu/spread.cpp cpu/steps.cpp cuda/relax.cu cuda/search.cu cuda/spread.cu
          cuda/steps.cu
  IMPORTS kernels/common)
