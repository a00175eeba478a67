find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_executable(costvol_command
  console.cpp convert.cpp depth_options.cpp disparity.cpp eval.cpp flow.cpp
  health_report.cpp images.cpp info.cpp
  interrupts.cpp main.cpp matcher_options.cpp options.cpp run_options.cpp saving.cpp score.cpp
  show.cpp spelling.cpp ssim.cpp
  frames/outputs.cpp frames/report.cpp frames/run.cpp frames/sequence.cpp frames/source.cpp
  eval/evaluation.cpp eval/findings.cpp eval/report.cpp eval/thumbnails.cpp)
target_include_directories(costvol_command PRIVATE .)
set_target_properties(costvol_command PROPERTIES OUTPUT_NAME costvol)
costvol_compile_options(costvol_command)
# Nothing here is hot, and optimising the argument parser fully would double the build time.
target_compile_options(costvol_command PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
# Not all of costvol::costvol, so that the demo builds only the operators that it runs.
costvol_import_archives(costvol_command PRIVATE
  lib/eval lib/flow lib/io/calibration lib/io/sequences lib/ops/ssim lib/pipelines)
target_link_libraries(costvol_command PRIVATE $<TARGET_NAME_IF_EXISTS:costvol_lib_opencv> CLI11::CLI11
  nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

file(RELATIVE_PATH module_dir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/costvol)
target_compile_definitions(costvol_command PRIVATE COSTVOL_MODULE_DIR="${module_dir}")
if(COSTVOL_WITH_OPENCV AND TARGET costvol_opencv_videoio)
  add_library(costvol_video MODULE frames/video_module.cpp)
  set_target_properties(costvol_video PROPERTIES
    PREFIX "" OUTPUT_NAME costvol-video LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  costvol_compile_options(costvol_video)
  target_link_libraries(costvol_video PRIVATE costvol_opencv_videoio costvol_opencv_core)
  add_dependencies(costvol_command costvol_video)
endif()
