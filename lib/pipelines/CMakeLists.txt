costvol_add_archive(
  SOURCES depth.cpp first_look.cpp motion.cpp queue.cpp slot.cpp
  IMPORTS lib/flow lib/geometry lib/motion lib/stereo)
