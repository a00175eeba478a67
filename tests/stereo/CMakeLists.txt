if(NOT TARGET costvol_hazards)
  add_subdirectory(hazards)
endif()
target_link_libraries(costvol_tests PRIVATE costvol_hazards)

costvol_add_tests(costs_test.cpp diagnosis_test.cpp filter_stages_test.cpp hazards_test.cpp
  health_test.cpp matcher_test.cpp matching_stages_test.cpp memory_test.cpp pitfalls_test.cpp
  reference_filters.cpp reference_matching.cpp reference_pipeline.cpp reference_safeguards.cpp
  safeguard_stages_test.cpp scenes.cpp)
