set(public_modules costvol_opencv_core costvol_opencv_matchers costvol_opencv_video)
set(private_modules costvol_opencv_imgcodecs costvol_opencv_imgproc)
set(tiff_sources no_tiff.cpp)
if(COSTVOL_WITH_TIFF)
  set(tiff_sources tiff.cpp tiff_file.cpp)
  list(APPEND private_modules costvol_tiff)
endif()
costvol_add_archive(files
  SOURCES image_files.cpp mat.cpp ${tiff_sources}
  IMPORTS lib/io
  LINKS ${public_modules} ${private_modules})
costvol_add_archive(
  SOURCES adapters.cpp
  IMPORTS lib/eval lib/flow lib/opencv/files lib/stereo
  LINKS ${private_modules})
target_link_libraries(costvol_lib_opencv PUBLIC ${public_modules})

costvol_add_public_library(costvol_opencv opencv costvol_lib_opencv costvol_lib_opencv_files)
target_link_libraries(costvol_opencv PUBLIC costvol ${public_modules} PRIVATE ${private_modules})
if(BUILD_SHARED_LIBS)
  # It takes its own copy of the few hidden helpers that it uses. None of them has any state.
  costvol_import_archives(costvol_opencv PRIVATE lib/io)
endif()
