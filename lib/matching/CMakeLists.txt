costvol_add_archive(
  SOURCES checks.cpp white_level.cpp working_memory.cpp
  IMPORTS lib/ops)
