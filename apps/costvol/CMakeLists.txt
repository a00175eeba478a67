find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_executable(costvol_command
  check.cpp command_line.cpp console.cpp convert.cpp disparity.cpp eval.cpp files.cpp flow.cpp
  info.cpp json.cpp main.cpp matcher_options.cpp pair_report.cpp planes.cpp run_options.cpp
  score.cpp show.cpp ssim.cpp
  eval/evaluation.cpp eval/findings.cpp eval/report.cpp eval/thumbnails.cpp)
target_include_directories(costvol_command PRIVATE .)
set_target_properties(costvol_command PROPERTIES OUTPUT_NAME costvol)
costvol_compile_options(costvol_command)
costvol_use_internals(costvol_command)
# Nothing here is hot, and optimising the argument parser fully would double the build time.
target_compile_options(costvol_command PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(costvol_command PRIVATE
  costvol_matching $<TARGET_NAME_IF_EXISTS:costvol_opencv> CLI11::CLI11 nlohmann_json::nlohmann_json)
