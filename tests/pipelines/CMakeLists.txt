costvol_add_tests(depth_test.cpp)
