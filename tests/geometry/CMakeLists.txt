costvol_add_tests(obstacles_test.cpp rectification_test.cpp rigs.cpp)
