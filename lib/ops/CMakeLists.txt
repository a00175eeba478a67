costvol_add_archive(
  SOURCES call.cpp copy.cpp
  IMPORTS kernels/common)
costvol_add_archive(correlation
  SOURCES correlation.cpp correlation_options.cpp correlation_plan.cpp
  IMPORTS lib/ops kernels/ops/correlation)
foreach(name lookup row_pairs ssim warp window
    census_loss concat_volume convex_upsample plane_sweep soft_argmin volume_lookup)
  costvol_add_archive(${name} SOURCES ${name}.cpp IMPORTS lib/ops kernels/ops/${name})
endforeach()
