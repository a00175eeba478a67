# Sets COSTVOL_WITH_OPENCV, and defines costvol_opencv_<module> for each module that is found.
#
# Debian keeps OpenCV's own CMake files in a package that pulls in every module, so the modules are
# also looked for directly.
set(COSTVOL_WITH_OPENCV OFF)
if(NOT COSTVOL_OPENCV)
  return()
endif()

find_package(OpenCV 4 CONFIG QUIET)
find_path(COSTVOL_OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4)
foreach(module core imgproc imgcodecs calib3d optflow quality video videoio)
  if(TARGET opencv_${module})
    add_library(costvol_opencv_${module} INTERFACE IMPORTED)
    target_link_libraries(costvol_opencv_${module} INTERFACE opencv_${module})
  elseif(COSTVOL_OPENCV_INCLUDE_DIR)
    find_library(COSTVOL_OPENCV_${module}_LIBRARY opencv_${module})
    if(COSTVOL_OPENCV_${module}_LIBRARY)
      add_library(costvol_opencv_${module} INTERFACE IMPORTED)
      target_link_libraries(costvol_opencv_${module} INTERFACE ${COSTVOL_OPENCV_${module}_LIBRARY})
      target_include_directories(costvol_opencv_${module} INTERFACE ${COSTVOL_OPENCV_INCLUDE_DIR})
    endif()
  endif()
endforeach()

if(TARGET costvol_opencv_core AND TARGET costvol_opencv_imgproc AND TARGET costvol_opencv_imgcodecs)
  set(COSTVOL_WITH_OPENCV ON)
elseif(COSTVOL_OPENCV STREQUAL "AUTO")
  message(STATUS "costvol: no OpenCV 4, so only PNG and JPEG are read and no pictures are drawn")
else()
  message(FATAL_ERROR "COSTVOL_OPENCV is ${COSTVOL_OPENCV}, but OpenCV 4 was not found")
endif()
