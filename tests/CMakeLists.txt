find_package(GTest 1.11 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(costvol_tests
  threads_test.cpp
  reference/filters.cpp
  reference/flow.cpp
  reference/image_operators.cpp
  reference/matching.cpp
  reference/operators.cpp
  reference/pipeline.cpp
  support/backends.cpp
  support/flow_scenes.cpp
  support/operator_test.cpp
  support/rigs.cpp
  support/scenes.cpp
  support/stage_test.cpp
  support/tensors.cpp)
set_target_properties(costvol_tests PROPERTIES OUTPUT_NAME costvol-tests)
costvol_compile_options(costvol_tests)
costvol_use_internals(costvol_tests)
target_include_directories(costvol_tests PRIVATE .)
string(COMPARE NOTEQUAL "${COSTVOL_SANITIZE}" "" is_sanitized)
target_compile_definitions(costvol_tests PRIVATE
  COSTVOL_SAMPLES="${PROJECT_SOURCE_DIR}/data"
  COSTVOL_TESTS="${CMAKE_CURRENT_SOURCE_DIR}"
  COSTVOL_SANITIZED=${is_sanitized})
# Full optimisation of test code would cost more build time than it saves.
target_compile_options(costvol_tests PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(costvol_tests PRIVATE
  costvol_operators costvol_highway GTest::gmock_main nlohmann_json::nlohmann_json ZLIB::ZLIB)

# The list depends on the CPU, so it is made where the tests run.
include(GoogleTest)
gtest_discover_tests(costvol_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 900)

if(TARGET costvol_command)
  target_sources(costvol_tests PRIVATE eval_command_test.cpp sequence_command_test.cpp)
  add_dependencies(costvol_tests costvol_command)
endif()
if(COSTVOL_SANITIZE STREQUAL "thread")
  return()  # The other tests run the same kernels on one pool.
endif()

target_sources(costvol_tests PRIVATE
  accuracy_test.cpp
  core_test.cpp
  costs_test.cpp
  dataset_test.cpp
  depth_test.cpp
  diagnosis_test.cpp
  filter_stages_test.cpp
  flow_stages_test.cpp
  flow_test.cpp
  fuzz_inputs_test.cpp
  io_test.cpp
  matcher_test.cpp
  matching_stages_test.cpp
  memory_test.cpp
  operator_pitfalls_test.cpp
  operator_sizes_test.cpp
  operators_test.cpp
  pitfalls_test.cpp
  portability_test.cpp
  rig_test.cpp
  score_test.cpp
  ssim_test.cpp
  warp_test.cpp
  window_test.cpp
  fuzz/targets.cpp)
if(COSTVOL_WITH_CUDA)
  target_sources(costvol_tests PRIVATE cuda_test.cpp)
  target_link_libraries(costvol_tests PRIVATE CUDA::cudart_static)
endif()
if(COSTVOL_WITH_OPENCV)
  target_sources(costvol_tests PRIVATE adapters_test.cpp opencv_test.cpp rectification_test.cpp)
  target_link_libraries(costvol_tests PRIVATE costvol_with_opencv costvol_opencv_imgproc)
endif()
if(TARGET costvol_command)
  target_sources(costvol_tests PRIVATE
    command_test.cpp input_command_test.cpp robotics_command_test.cpp)
  add_dependencies(costvol_tests costvol_examples)
endif()

if(COSTVOL_BUILD_FUZZERS)
  foreach(name calibration fields)
    add_executable(costvol_fuzz_${name} fuzz/main.cpp fuzz/targets.cpp)
    set_target_properties(costvol_fuzz_${name} PROPERTIES OUTPUT_NAME fuzz-${name})
    costvol_compile_options(costvol_fuzz_${name})
    costvol_use_internals(costvol_fuzz_${name})
    target_compile_definitions(costvol_fuzz_${name} PRIVATE COSTVOL_FUZZ_TARGET=try_${name})
    target_link_options(costvol_fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(costvol_fuzz_${name} PRIVATE costvol_matching)
  endforeach()
endif()
