costvol_add_archive(
  SOURCES rectification.cpp rectifier.cpp reproject.cpp rig.cpp rig_doubts.cpp
  IMPORTS lib/matching kernels/geometry)
