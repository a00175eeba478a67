foreach(folder common flow geometry motion network stereo
    ops/correlation ops/lookup ops/row_pairs ops/ssim ops/warp ops/window)
  add_subdirectory(${folder})
endforeach()
