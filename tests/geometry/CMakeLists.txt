costvol_add_tests(rectification_test.cpp rigs.cpp)
