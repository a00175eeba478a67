costvol_add_tests(adapters_test.cpp calibration_test.cpp images_test.cpp tiff_test.cpp)
if(COSTVOL_OPENCV_MAJOR EQUAL 5)
  target_link_libraries(costvol_tests PRIVATE
    costvol_opencv_calib costvol_opencv_geometry costvol_opencv_objdetect)
endif()
