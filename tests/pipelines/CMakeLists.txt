costvol_add_tests(depth_test.cpp first_look_test.cpp planner_test.cpp queue_test.cpp)
