costvol_add_tests(matcher_test.cpp reference.cpp scenes.cpp stages_test.cpp)
