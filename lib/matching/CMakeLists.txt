costvol_add_archive(
  SOURCES bayer.cpp checks.cpp staging.cpp white_level.cpp working_memory.cpp yuv.cpp
  IMPORTS lib/ops)
