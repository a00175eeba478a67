costvol_add_archive(
  SOURCES cpu/aggregate_columns.cpp cpu/aggregate_rows.cpp cpu/border.cpp cpu/census_cost.cpp
          cpu/cost_features.cpp cpu/expand.cpp cpu/features.cpp cpu/fill.cpp cpu/median.cpp
          cpu/plane_fit.cpp cpu/publish.cpp cpu/refine.cpp cpu/select.cpp cpu/smooth.cpp
          cpu/speckle.cpp cpu/stored_cost.cpp cpu/volume.cpp cuda/aggregate.cu
          cuda/aggregate_wide.cu cuda/border.cu cuda/census_cost.cu cuda/cost_features.cu
          cuda/expand.cu cuda/features.cu cuda/fill.cu cuda/median.cu cuda/plane_fit.cu
          cuda/publish.cu cuda/refine.cu cuda/select.cu cuda/smooth.cu cuda/speckle.cu
          cuda/stored_cost.cu
  IMPORTS kernels/common)
