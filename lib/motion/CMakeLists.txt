costvol_add_archive(
  SOURCES camera_motion.cpp
  IMPORTS kernels/motion)
