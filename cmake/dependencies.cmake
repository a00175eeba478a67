# Finds the libraries that costvol cannot do without, and names all that are missing at once.

# `packages` are Debian's and Ubuntu's.
function(costvol_fail_for_missing names packages)
  list(JOIN names ", " names)
  list(JOIN packages " " packages)
  message(FATAL_ERROR "costvol needs ${names}. On Debian or Ubuntu:\n  sudo apt-get install ${packages}")
endfunction()

find_package(Threads REQUIRED)
find_package(PNG QUIET)
find_package(JPEG QUIET)
find_package(Eigen3 CONFIG QUIET)
costvol_find_parsers(missing_parsers)

set(targets PNG::PNG JPEG::JPEG costvol_deflate Eigen3::Eigen costvol_yaml costvol_xml)
set(names libpng libjpeg libdeflate Eigen yaml-cpp TinyXML-2)
set(packages libpng-dev libjpeg-dev libdeflate-dev libeigen3-dev libyaml-cpp-dev libtinyxml2-dev)
set(missing_names "")
set(missing_packages "")
foreach(target name package IN ZIP_LISTS targets names packages)
  if(NOT TARGET ${target})
    list(APPEND missing_names ${name})
    list(APPEND missing_packages ${package})
  endif()
endforeach()
if(missing_names)
  # Highway would be fetched, but that needs the network.
  costvol_fail_for_missing("${missing_names}" "${missing_packages};libhwy-dev")
endif()
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "costvol needs Eigen 3.4 or later, and found ${Eigen3_VERSION}")
endif()
