costvol_add_archive(
  SOURCES colours.cpp dataset.cpp layouts.cpp recipes.cpp score.cpp scoreboard.cpp submission.cpp
  IMPORTS lib/io)
