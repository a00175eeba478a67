costvol_add_archive(
  SOURCES lens.cpp rectification.cpp rectifier.cpp reproject.cpp resizing.cpp rig.cpp
  IMPORTS lib/matching kernels/geometry)
