# Defines costvol_highway: the system's Highway, or a pinned release where there is none. Sets
# COSTVOL_FETCHED_HIGHWAY, in which case the library carries it.
find_package(hwy 1.0.3 CONFIG QUIET)
set(COSTVOL_FETCHED_HIGHWAY OFF)
if(NOT TARGET hwy::hwy AND NOT TARGET hwy)
  message(STATUS "costvol: fetching Highway, as the system has no version 1.0.3 or later. "
    "Without a network, install it: sudo apt-get install libhwy-dev")
  include(FetchContent)
  FetchContent_Declare(highway
    GIT_REPOSITORY https://github.com/google/highway.git GIT_TAG 1.2.0 GIT_SHALLOW ON)
  foreach(part CONTRIB EXAMPLES INSTALL TESTS)
    set(HWY_ENABLE_${part} OFF CACHE BOOL "Not needed by costvol")
  endforeach()
  set(HWY_FORCE_STATIC_LIBS ON CACHE BOOL "costvol carries Highway")
  FetchContent_MakeAvailable(highway)
  set(COSTVOL_FETCHED_HIGHWAY ON)
endif()

set(COSTVOL_HIGHWAY_LIBRARY hwy)
if(TARGET hwy::hwy)
  set(COSTVOL_HIGHWAY_LIBRARY hwy::hwy)
endif()
add_library(costvol_highway INTERFACE)
target_link_libraries(costvol_highway INTERFACE ${COSTVOL_HIGHWAY_LIBRARY})
if(COSTVOL_SANITIZE)
  # Takes the scalar target, as the emulated one's loops over lanes compile very slowly with checks.
  target_compile_definitions(costvol_highway INTERFACE HWY_BROKEN_EMU128=1)
endif()

# Every 64-bit ARM core has NEON, so there is nothing to choose at run time. Old Highway takes NEON
# only along with AES, which the kernels never use: they run on a core without it too.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  target_compile_definitions(costvol_highway INTERFACE HWY_COMPILE_ONLY_STATIC
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
  if(hwy_FOUND AND hwy_VERSION VERSION_LESS 1.1)
    target_compile_options(costvol_highway INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-march=armv8-a+crypto>)
  endif()
  return()
endif()

# The kernels need a vector width that is known at compile time. Other x86 targets would add build
# time, but no instruction that the kernels use.
set(known AVX3 AVX2 SSE4)
set(wanted ${COSTVOL_CPU_TARGETS})
if(wanted STREQUAL "ALL")
  set(wanted ${known})
endif()
set(targets "HWY_EMU128|HWY_SCALAR")
foreach(target ${wanted})
  if(NOT target IN_LIST known)
    message(FATAL_ERROR "COSTVOL_CPU_TARGETS has ${target}; it must be ALL, or some of ${known}")
  endif()
  string(APPEND targets "|HWY_${target}")
endforeach()
target_compile_definitions(costvol_highway INTERFACE "HWY_DISABLED_TARGETS=(~(${targets}))")
