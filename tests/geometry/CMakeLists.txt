costvol_add_tests(rigs.cpp)
if(COSTVOL_WITH_OPENCV)
  costvol_add_tests(rectification_test.cpp)
endif()
