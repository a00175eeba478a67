costvol_add_tests(pictures_test.cpp accuracy_test.cpp dataset_test.cpp score_test.cpp)
