find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_executable(costvol_command
  console.cpp convert.cpp depth_options.cpp disparity.cpp disparity_maps.cpp eval.cpp flow.cpp
  ground_report.cpp health_report.cpp heap.cpp images.cpp info.cpp obstacle_options.cpp
  interrupts.cpp main.cpp matcher_options.cpp motion.cpp options.cpp run_options.cpp saving.cpp score.cpp
  show.cpp spelling.cpp ssim.cpp tracking.cpp
  frames/outputs.cpp frames/recipe.cpp frames/record.cpp frames/report.cpp frames/run.cpp
  frames/selection.cpp frames/sequence.cpp frames/source.cpp frames/writing.cpp
  frames/yuv_file.cpp modules/loading.cpp
  eval/evaluation.cpp eval/findings.cpp eval/odometry.cpp eval/report.cpp
  eval/scene_flow.cpp eval/thumbnails.cpp)
target_include_directories(costvol_command PRIVATE .)
set_target_properties(costvol_command PROPERTIES OUTPUT_NAME costvol)
costvol_compile_options(costvol_command)
# Nothing here is hot, and optimising the argument parser fully would double the build time.
target_compile_options(costvol_command PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
# Not all of costvol::costvol, so that the demo builds only the operators that it runs.
costvol_import_archives(costvol_command PRIVATE
  lib/eval lib/flow lib/io/calibration lib/io/sequences lib/ops/ssim lib/pipelines)
target_link_libraries(costvol_command PRIVATE
  CLI11::CLI11 nlohmann_json::nlohmann_json costvol_deflate ${CMAKE_DL_LIBS})

file(RELATIVE_PATH module_dir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/costvol)
target_compile_definitions(costvol_command PRIVATE COSTVOL_MODULE_DIR="${module_dir}")

# costvol_add_module(name library...)
function(costvol_add_module name)
  set(target costvol_${name})
  add_library(${target} MODULE modules/${name}.cpp)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME costvol-${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  costvol_compile_options(${target})
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
  add_dependencies(costvol_command ${target})
endfunction()

if(COSTVOL_WITH_OPENCV)
  costvol_add_module(images costvol_lib_opencv_files)
endif()
if(COSTVOL_WITH_OPENCV AND TARGET costvol_opencv_videoio)
  costvol_add_module(video costvol_opencv_videoio costvol_opencv_core)
endif()
