costvol_add_archive(
  SOURCES cpu/aggregate_columns.cpp cpu/aggregate_rows.cpp cpu/bars.cpp cpu/border.cpp
          cpu/census_cost.cpp cpu/clues.cpp
          cpu/cost_features.cpp cpu/drift_fit.cpp cpu/evidence.cpp cpu/expand.cpp cpu/features.cpp
          cpu/fill.cpp cpu/health.cpp cpu/median.cpp cpu/plane_fit.cpp cpu/probe.cpp cpu/publish.cpp
          cpu/realign.cpp cpu/reduce.cpp cpu/refine.cpp cpu/select.cpp cpu/smooth.cpp
          cpu/speckle.cpp cpu/stored_cost.cpp cpu/verdict.cpp cpu/volume.cpp cuda/aggregate.cu
          cuda/aggregate_wide.cu cuda/bars.cu cuda/border.cu cuda/census_cost.cu
          cuda/clues.cu cuda/cost_features.cu
          cuda/drift_fit.cu cuda/evidence.cu cuda/expand.cu cuda/features.cu cuda/fill.cu
          cuda/health.cu cuda/median.cu cuda/plane_fit.cu cuda/probe.cu cuda/publish.cu
          cuda/realign.cu cuda/reduce.cu cuda/refine.cu cuda/select.cu cuda/smooth.cu
          cuda/speckle.cu cuda/stored_cost.cu cuda/verdict.cu
  IMPORTS kernels/common)
