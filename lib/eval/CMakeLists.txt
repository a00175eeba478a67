costvol_add_archive(
  SOURCES colours.cpp dataset.cpp layouts.cpp photometric_check.cpp preparation.cpp recipes.cpp
          scenes.cpp score.cpp scoreboard.cpp submission.cpp
  IMPORTS lib/io lib/matching lib/ops/ssim lib/ops/warp)
