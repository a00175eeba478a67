# A project with CUDA code of its own around costvol, which scripts/release-check builds.
cmake_minimum_required(VERSION 3.22)
project(cuda_parent LANGUAGES CXX)

if(NOT ENABLES_CUDA_LATE)
  enable_language(CUDA)
endif()
set(before "${CMAKE_CUDA_ARCHITECTURES} ${CMAKE_CUDA_FLAGS}")
set(COSTVOL_CUDA ON CACHE STRING "")
add_subdirectory(../../.. costvol EXCLUDE_FROM_ALL)
if(ENABLES_CUDA_LATE)
  enable_language(CUDA)
elseif(NOT before STREQUAL "${CMAKE_CUDA_ARCHITECTURES} ${CMAKE_CUDA_FLAGS}")
  message(FATAL_ERROR "costvol changed its parent's architectures")
endif()

get_target_property(architectures costvol_kernels_ops_warp CUDA_ARCHITECTURES)
get_directory_property(flags DIRECTORY ../../.. DEFINITION CMAKE_CUDA_FLAGS)
if(NOT architectures MATCHES "^${EXPECTED}(;[0-9]+-real)?$" OR flags MATCHES "sm_")
  message(FATAL_ERROR "costvol builds for ${architectures} ${flags}, not for ${EXPECTED}")
endif()

file(CONFIGURE OUTPUT own.cu CONTENT "__global__ void own() {}\n")
add_library(own OBJECT ${PROJECT_BINARY_DIR}/own.cu)
