costvol_add_tests(backends.cpp stage_fixture.cpp)
