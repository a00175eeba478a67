costvol_add_tests(pipeline_test.cpp scores_test.cpp street.cpp)
