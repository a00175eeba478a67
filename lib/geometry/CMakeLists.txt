costvol_add_archive(
  SOURCES lens.cpp obstacles.cpp rectification.cpp rectifier.cpp reproject.cpp resizing.cpp rig.cpp
  IMPORTS lib/matching kernels/geometry)
