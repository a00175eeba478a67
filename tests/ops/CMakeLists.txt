costvol_add_tests(fixture.cpp networks_test.cpp operators_test.cpp pitfalls_test.cpp sizes_test.cpp
  ssim_test.cpp tensors.cpp warp_test.cpp window_test.cpp)

if(NOT TARGET costvol_operator_cases)
  add_subdirectory(cases)
endif()
target_link_libraries(costvol_tests PRIVATE costvol_operator_cases)
