costvol_add_tests(command_test.cpp input_test.cpp mistakes_test.cpp motion_test.cpp robotics_test.cpp
  THREADED eval_test.cpp sequence_test.cpp shards_test.cpp)
add_dependencies(costvol_tests costvol_command)
if(NOT COSTVOL_SANITIZE STREQUAL "thread")
  add_dependencies(costvol_tests costvol_examples)
endif()
