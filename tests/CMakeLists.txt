find_package(GTest 1.11 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(costvol_tests)
set_target_properties(costvol_tests PROPERTIES OUTPUT_NAME costvol-tests UNITY_BUILD_MODE GROUP)
costvol_compile_options(costvol_tests)
costvol_use_internals(costvol_tests)
string(COMPARE NOTEQUAL "${COSTVOL_SANITIZE}" "" is_sanitized)
target_compile_definitions(costvol_tests PRIVATE
  COSTVOL_SAMPLES="${PROJECT_SOURCE_DIR}/data"
  COSTVOL_TESTS="${CMAKE_CURRENT_SOURCE_DIR}"
  COSTVOL_WITH_TIFF=$<BOOL:${COSTVOL_WITH_TIFF}>
  COSTVOL_SANITIZED=${is_sanitized})
# Full optimisation of test code would cost more build time than it saves.
target_compile_options(costvol_tests PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(costvol_tests PRIVATE
  costvol_archives costvol_highway GTest::gmock_main nlohmann_json::nlohmann_json ZLIB::ZLIB)

# The list depends on the CPU, so it is made where the tests run.
include(GoogleTest)
gtest_discover_tests(costvol_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 900)

# costvol_add_tests(file... [THREADED file...])
#
# ThreadSanitizer's build leaves out the other tests, which run the same kernels on one pool.
function(costvol_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "" THREADED)
  set(sources ${given_UNPARSED_ARGUMENTS})
  if(COSTVOL_SANITIZE STREQUAL "thread")
    list(FILTER sources EXCLUDE REGEX "_test[.]cpp$")
  endif()
  list(APPEND sources ${given_THREADED})
  target_sources(costvol_tests PRIVATE ${sources})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set_source_files_properties(${sources} TARGET_DIRECTORY costvol_tests PROPERTIES UNITY_GROUP ${folder})
endfunction()

foreach(folder core eval flow geometry io matching motion network ops pipelines stereo support)
  add_subdirectory(${folder})
endforeach()
if(COSTVOL_WITH_OPENCV)
  add_subdirectory(opencv)
  target_link_libraries(costvol_tests PRIVATE costvol_lib_opencv costvol_opencv_imgproc)
endif()
if(COSTVOL_WITH_TIFF)
  target_link_libraries(costvol_tests PRIVATE costvol_tiff)
endif()
if(TARGET costvol_command)
  add_subdirectory(command)
endif()
