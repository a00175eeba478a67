costvol_add_archive(
  SOURCES plane_sweep.cpp sweep_steps.cpp
          plane_sweep.cu sweep_steps.cu walk.cu walk_backward.cu
  IMPORTS kernels/common)
