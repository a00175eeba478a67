foreach(folder common flow geometry motion network stereo
    ops/correlation ops/lookup ops/row_pairs ops/ssim ops/warp ops/window
    ops/census_loss ops/concat_volume ops/convex_upsample
    ops/plane_sweep ops/soft_argmin ops/volume_lookup)
  add_subdirectory(${folder})
endforeach()
