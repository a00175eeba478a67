costvol_add_archive(
  SOURCES depth.cpp
  IMPORTS lib/geometry lib/stereo)
