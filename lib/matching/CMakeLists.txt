costvol_add_archive(
  SOURCES bayer.cpp checks.cpp staging.cpp white_level.cpp working_memory.cpp
  IMPORTS lib/ops)
