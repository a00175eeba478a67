costvol_add_archive(
  SOURCES checks.cpp cost_builder.cpp diagnosis.cpp fill_holes.cpp grey_image.cpp image_signs.cpp matcher.cpp range.cpp
          row_offset.cpp settings.cpp tiling.cpp workspace.cpp
  IMPORTS lib/matching lib/network lib/ops/correlation kernels/stereo)
