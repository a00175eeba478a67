costvol_add_archive(
  SOURCES depth.cpp raw_range.cpp
  IMPORTS lib/geometry lib/stereo)
