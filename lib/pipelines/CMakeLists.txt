costvol_add_archive(
  SOURCES depth.cpp first_look.cpp
  IMPORTS lib/geometry lib/stereo)
