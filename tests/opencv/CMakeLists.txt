costvol_add_tests(adapters_test.cpp calibration_test.cpp images_test.cpp tiff_test.cpp)
