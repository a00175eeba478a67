# Finds the libraries that not every system describes to CMake. The installed package uses it too.

# Defines the imported `target` if the header and the library are found.
function(costvol_import target header library)
  find_path(COSTVOL_${library}_INCLUDE_DIR ${header} PATH_SUFFIXES opencv4)
  find_library(COSTVOL_${library}_LIBRARY ${library})
  mark_as_advanced(COSTVOL_${library}_INCLUDE_DIR COSTVOL_${library}_LIBRARY)
  if(NOT TARGET ${target} AND COSTVOL_${library}_INCLUDE_DIR AND COSTVOL_${library}_LIBRARY)
    add_library(${target} UNKNOWN IMPORTED)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION ${COSTVOL_${library}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${COSTVOL_${library}_INCLUDE_DIR})
  endif()
endfunction()

# Defines costvol_yaml and costvol_xml, and sets `missing` to the packages that are not there.
function(costvol_find_parsers missing)
  costvol_import(costvol_yaml yaml-cpp/yaml.h yaml-cpp)
  costvol_import(costvol_xml tinyxml2.h tinyxml2)
  set(names "")
  if(NOT TARGET costvol_yaml)
    list(APPEND names "yaml-cpp (libyaml-cpp-dev)")
  endif()
  if(NOT TARGET costvol_xml)
    list(APPEND names "TinyXML-2 (libtinyxml2-dev)")
  endif()
  set(${missing} "${names}" PARENT_SCOPE)
endfunction()

# Defines costvol_opencv_<module> for each module that is found, and sets `missing` to those that
# costvol::opencv needs and lacks. Debian keeps OpenCV's own CMake files in a package that pulls in
# every module, so the modules are also looked for directly.
function(costvol_find_opencv missing)
  find_package(OpenCV 4 CONFIG QUIET)
  set(needed core imgproc imgcodecs calib3d video)
  foreach(module ${needed} optflow quality videoio)
    if(NOT TARGET opencv_${module})
      costvol_import(costvol_opencv_${module} opencv2/${module}.hpp opencv_${module})
    elseif(NOT TARGET costvol_opencv_${module})
      add_library(costvol_opencv_${module} INTERFACE IMPORTED)
      target_link_libraries(costvol_opencv_${module} INTERFACE opencv_${module})
    endif()
    if(TARGET costvol_opencv_${module})
      list(REMOVE_ITEM needed ${module})
    endif()
  endforeach()
  set(${missing} "${needed}" PARENT_SCOPE)
endfunction()
