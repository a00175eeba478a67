find_package(Threads REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)

add_library(costvol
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
  ops/correlation.cpp
  ops/correlation_options.cpp
  ops/correlation_plan.cpp
  ops/fill_holes.cpp
  ops/lookup.cpp
  ops/row_pairs.cpp
  stereo/checks.cpp
  stereo/diagnosis.cpp
  stereo/grey_image.cpp
  stereo/matcher.cpp
  stereo/row_offset.cpp
  stereo/settings.cpp
  stereo/tiling.cpp
  stereo/white_level.cpp
  stereo/workspace.cpp
  io/file.cpp
  io/image_files.cpp
  io/jpeg.cpp
  io/map_files.cpp
  io/npy.cpp
  io/pfm.cpp
  io/png.cpp
  eval/disparity_score.cpp
  eval/stereo_datasets.cpp)
add_library(costvol::costvol ALIAS costvol)
costvol_compile_options(costvol)
costvol_use_internals(costvol)
target_include_directories(costvol PUBLIC include)
target_compile_features(costvol PUBLIC cxx_std_17)
target_link_libraries(costvol PRIVATE costvol_highway PNG::PNG JPEG::JPEG Threads::Threads)
set_source_files_properties(core/system.cpp PROPERTIES
  COMPILE_DEFINITIONS COSTVOL_VERSION="${PROJECT_VERSION}")

if(COSTVOL_WITH_CUDA)
  target_sources(costvol PRIVATE core/gpu_cuda.cpp core/gpu_probe.cu)
  # The static runtime loads the driver on demand, so programs also start where there is none.
  target_link_libraries(costvol PRIVATE CUDA::cudart_static)
else()
  target_sources(costvol PRIVATE core/gpu_none.cpp)
endif()

if(COSTVOL_WITH_OPENCV)
  add_library(costvol_opencv opencv/image_files.cpp opencv/mat.cpp opencv/pictures.cpp)
  add_library(costvol::opencv ALIAS costvol_opencv)
  costvol_compile_options(costvol_opencv)
  costvol_use_internals(costvol_opencv)
  target_link_libraries(costvol_opencv
    PUBLIC costvol
    PRIVATE costvol_opencv_imgcodecs costvol_opencv_imgproc costvol_opencv_core)
endif()
