costvol_add_tests(bayer_test.cpp portability_test.cpp yuv_test.cpp)
