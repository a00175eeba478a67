costvol_add_archive(
  SOURCES colours.cpp dataset.cpp layouts.cpp lettering.cpp odometry.cpp photometric_check.cpp pictures.cpp
          preparation.cpp recipes.cpp scene_flow_score.cpp scenes.cpp score.cpp scoreboard.cpp submission.cpp
          trajectory.cpp
  IMPORTS lib/io lib/matching lib/ops/ssim lib/ops/warp)
