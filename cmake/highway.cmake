# Defines costvol_highway: the system's Highway, or a pinned release where there is none.
find_package(hwy 1.0.3 CONFIG QUIET)
if(NOT TARGET hwy::hwy AND NOT TARGET hwy)
  message(STATUS "costvol: fetching Highway, as the system has no version 1.0.3 or later")
  include(FetchContent)
  FetchContent_Declare(highway
    GIT_REPOSITORY https://github.com/google/highway.git GIT_TAG 1.2.0 GIT_SHALLOW ON)
  foreach(part CONTRIB EXAMPLES INSTALL TESTS)
    set(HWY_ENABLE_${part} OFF CACHE BOOL "Not needed by costvol")
  endforeach()
  FetchContent_MakeAvailable(highway)
endif()

add_library(costvol_highway INTERFACE)
if(TARGET hwy::hwy)
  target_link_libraries(costvol_highway INTERFACE hwy::hwy)
else()
  target_link_libraries(costvol_highway INTERFACE hwy)
endif()
# The kernels need a vector width that is known at compile time. Other x86 targets would add build
# time, but no instruction that the kernels use.
set(targets "HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR")
if(NOT hwy_FOUND OR hwy_VERSION VERSION_GREATER_EQUAL 1.1)
  string(APPEND targets "|HWY_NEON_WITHOUT_AES")  # Such as the Raspberry Pi 4.
endif()
target_compile_definitions(costvol_highway INTERFACE "HWY_DISABLED_TARGETS=(~(${targets}))")
