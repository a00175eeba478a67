# Sets COSTVOL_WITH_OPENCV.
set(COSTVOL_WITH_OPENCV OFF)
if(NOT COSTVOL_OPENCV)
  return()
endif()

costvol_find_opencv(missing)
if(missing STREQUAL "")
  set(COSTVOL_WITH_OPENCV ON)
elseif(COSTVOL_OPENCV STREQUAL "AUTO")
  message(STATUS "costvol: no costvol::opencv, as it needs ${missing}")
else()
  message(FATAL_ERROR "COSTVOL_OPENCV is ${COSTVOL_OPENCV}, but that needs ${missing}")
endif()
