costvol_add_tests(costs_test.cpp diagnosis_test.cpp filter_stages_test.cpp matcher_test.cpp
  matching_stages_test.cpp memory_test.cpp pitfalls_test.cpp reference_filters.cpp
  reference_matching.cpp reference_pipeline.cpp scenes.cpp)
