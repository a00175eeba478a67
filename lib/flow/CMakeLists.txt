costvol_add_archive(
  SOURCES matcher.cpp volume_search.cpp workspace.cpp
  IMPORTS lib/matching lib/network lib/ops/correlation kernels/flow)
