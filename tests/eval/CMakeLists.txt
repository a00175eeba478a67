costvol_add_tests(accuracy_test.cpp dataset_test.cpp score_test.cpp)
