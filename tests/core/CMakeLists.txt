costvol_add_tests(core_test.cpp names_test.cpp
  THREADED threads_test.cpp)
if(COSTVOL_WITH_CUDA)
  costvol_add_tests(cuda_test.cpp)
endif()
add_test(NAME Build.ChoosesGpuArchitectures
  COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/architectures_test.cmake)
