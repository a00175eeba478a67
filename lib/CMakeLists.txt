find_package(Threads REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)

# What the matchers and the command need. It stands alone so that the demo need not build the rest.
add_library(costvol_matching
  core/array.cpp
  core/backend.cpp
  core/context.cpp
  core/keeping_allocator.cpp
  core/memory.cpp
  core/system.cpp
  core/thread_pool.cpp
  core/view.cpp
  core/view_checks.cpp
  ops/call.cpp
  ops/copy.cpp
  ops/correlation_options.cpp
  ops/correlation_plan.cpp
  ops/fill_holes.cpp
  ops/ssim.cpp
  ops/warp.cpp
  matching/checks.cpp
  matching/white_level.cpp
  matching/working_memory.cpp
  stereo/checks.cpp
  stereo/cost_builder.cpp
  stereo/diagnosis.cpp
  stereo/grey_image.cpp
  stereo/matcher.cpp
  stereo/row_offset.cpp
  stereo/settings.cpp
  stereo/tiling.cpp
  stereo/workspace.cpp
  flow/matcher.cpp
  flow/volume_search.cpp
  flow/workspace.cpp
  io/field_files.cpp
  io/file.cpp
  io/flo.cpp
  io/image_files.cpp
  io/jpeg.cpp
  io/kitti.cpp
  io/npy.cpp
  io/pfm.cpp
  io/png.cpp
  eval/colours.cpp
  eval/dataset.cpp
  eval/layouts.cpp
  eval/recipes.cpp
  eval/score.cpp
  eval/scoreboard.cpp
  eval/submission.cpp)
target_include_directories(costvol_matching PUBLIC include)
target_compile_features(costvol_matching PUBLIC cxx_std_17)
target_link_libraries(costvol_matching PRIVATE PNG::PNG JPEG::JPEG Threads::Threads)
set_source_files_properties(core/system.cpp PROPERTIES
  COMPILE_DEFINITIONS COSTVOL_VERSION="${PROJECT_VERSION}")

if(COSTVOL_WITH_CUDA)
  target_sources(costvol_matching PRIVATE core/gpu_cuda.cpp core/gpu_probe.cu)
else()
  target_sources(costvol_matching PRIVATE core/gpu_none.cpp)
endif()

add_library(costvol
  ops/correlation.cpp
  ops/lookup.cpp
  ops/row_pairs.cpp
  ops/ssim_backward.cpp
  ops/warp_backward.cpp
  ops/window.cpp)
add_library(costvol::costvol ALIAS costvol)
target_link_libraries(costvol PUBLIC costvol_matching)

foreach(target costvol_matching costvol)
  costvol_compile_options(${target})
  costvol_use_internals(${target})
  target_link_libraries(${target} PRIVATE costvol_highway)
  if(COSTVOL_WITH_CUDA)
    # The static runtime loads the driver on demand, so programs also start where there is none.
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  endif()
endforeach()

if(COSTVOL_WITH_OPENCV)
  add_library(costvol_opencv opencv/image_files.cpp opencv/mat.cpp opencv/pictures.cpp)
  add_library(costvol::opencv ALIAS costvol_opencv)
  costvol_compile_options(costvol_opencv)
  costvol_use_internals(costvol_opencv)
  target_link_libraries(costvol_opencv
    PUBLIC costvol_matching
    PRIVATE costvol_opencv_imgcodecs costvol_opencv_imgproc costvol_opencv_core)
endif()
