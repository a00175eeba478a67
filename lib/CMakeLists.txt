# The code is compiled in private archives, whose every symbol the apps and tests can use. This one
# has what the command needs, so that the demo builds no more.
add_library(costvol_matching STATIC
  core/array.cpp
  core/backend.cpp
  core/context.cpp
  core/image_size.cpp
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
  geometry/entries.cpp
  geometry/pipeline.cpp
  geometry/rectification.cpp
  geometry/rectifier.cpp
  geometry/reproject.cpp
  geometry/rig.cpp
  geometry/rig_doubts.cpp
  geometry/rig_files.cpp
  geometry/rig_formats.cpp
  geometry/yaml_values.cpp
  io/cloud_files.cpp
  io/field_files.cpp
  io/file.cpp
  io/flo.cpp
  io/image_files.cpp
  io/jpeg.cpp
  io/kitti.cpp
  io/npy.cpp
  io/pfm.cpp
  io/png.cpp
  io/source.cpp
  eval/colours.cpp
  eval/dataset.cpp
  eval/layouts.cpp
  eval/recipes.cpp
  eval/score.cpp
  eval/scoreboard.cpp
  eval/submission.cpp)
set(private_libraries PNG::PNG JPEG::JPEG Threads::Threads costvol_yaml costvol_xml)
target_include_directories(costvol_matching PUBLIC include)
target_link_libraries(costvol_matching PUBLIC Eigen3::Eigen PRIVATE ${private_libraries})
set_source_files_properties(core/system.cpp PROPERTIES
  COMPILE_DEFINITIONS COSTVOL_VERSION="${PROJECT_VERSION}")
if(COSTVOL_BUILD_FUZZERS)
  # Only the parsers guide the fuzzer. Its counters would slow the kernels down.
  get_target_property(parsers costvol_matching SOURCES)
  list(FILTER parsers INCLUDE REGEX "^(io/|geometry/(entries|rig|yaml))")
  set_source_files_properties(${parsers} PROPERTIES
    COMPILE_OPTIONS -fsanitize=fuzzer-no-link SKIP_PRECOMPILE_HEADERS ON)
endif()

if(COSTVOL_WITH_CUDA)
  target_sources(costvol_matching PRIVATE core/gpu_cuda.cpp core/gpu_probe.cu)
else()
  target_sources(costvol_matching PRIVATE core/gpu_none.cpp)
endif()

add_library(costvol_operators STATIC
  ops/correlation.cpp
  ops/lookup.cpp
  ops/row_pairs.cpp
  ops/ssim_backward.cpp
  ops/warp_backward.cpp
  ops/window.cpp)
target_link_libraries(costvol_operators PUBLIC costvol_matching)

foreach(target costvol_matching costvol_operators)
  costvol_compile_options(${target})
  costvol_precompile_for_kernels(${target})
  costvol_use_internals(${target})
  target_link_libraries(${target} PRIVATE costvol_highway)
  if(COSTVOL_WITH_CUDA)
    # The static runtime loads the driver on demand, so programs also start where there is none.
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  endif()
endforeach()

# Makes a library for users, static or shared, from the objects of private archives.
function(costvol_add_public_library target name)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} ${objects})
  add_library(costvol::${name} ALIAS ${target})
  set(symbols ${PROJECT_SOURCE_DIR}/cmake/exported_symbols.map)
  # Structs of options may grow with each minor version, so each has its own soname.
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} LINKER_LANGUAGE CXX LINK_DEPENDS ${symbols} INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${symbols} LINKER:--exclude-libs,ALL LINKER:--as-needed)
  if(COSTVOL_SANITIZE)
    target_link_options(${target} PUBLIC -fsanitize=${COSTVOL_SANITIZE})
  endif()
endfunction()

if(COSTVOL_FETCHED_HIGHWAY)
  costvol_add_public_library(costvol costvol costvol_matching costvol_operators hwy)
else()
  costvol_add_public_library(costvol costvol costvol_matching costvol_operators)
  target_link_libraries(costvol PRIVATE ${COSTVOL_HIGHWAY_LIBRARY})
endif()
target_include_directories(costvol PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(costvol PUBLIC Eigen3::Eigen PRIVATE ${private_libraries})
if(COSTVOL_WITH_CUDA)
  target_link_libraries(costvol PRIVATE
    $<BUILD_INTERFACE:CUDA::cudart_static> $<INSTALL_INTERFACE:costvol::cuda_runtime>)
endif()

if(NOT COSTVOL_WITH_OPENCV)
  return()
endif()
set(public_modules costvol_opencv_core costvol_opencv_calib3d costvol_opencv_video)
set(private_modules costvol_opencv_imgcodecs costvol_opencv_imgproc)
add_library(costvol_with_opencv STATIC
  opencv/adapters.cpp opencv/image_files.cpp opencv/mat.cpp opencv/pictures.cpp
  opencv/rectification.cpp)
costvol_compile_options(costvol_with_opencv)
costvol_use_internals(costvol_with_opencv)
target_link_libraries(costvol_with_opencv
  PUBLIC costvol_matching ${public_modules} PRIVATE ${private_modules})

costvol_add_public_library(costvol_opencv opencv costvol_with_opencv)
target_link_libraries(costvol_opencv PUBLIC costvol ${public_modules} PRIVATE ${private_modules})
if(BUILD_SHARED_LIBS)
  # It takes its own copy of the few hidden helpers that it uses. None of them has any state.
  target_link_libraries(costvol_opencv PRIVATE costvol_matching)
endif()
