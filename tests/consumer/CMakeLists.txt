# Another project, which scripts/test-package builds outside the checkout.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

if(COSTVOL_URL)
  include(FetchContent)
  FetchContent_Declare(costvol GIT_REPOSITORY ${COSTVOL_URL} GIT_TAG main)
  FetchContent_MakeAvailable(costvol)
  foreach(extra costvol_command costvol_tests costvol_bench costvol_examples)
    if(TARGET ${extra})
      message(FATAL_ERROR "costvol builds ${extra} for its consumer")
    endif()
  endforeach()
else()
  find_package(costvol 0.1 REQUIRED COMPONENTS opencv)
endif()

add_executable(with_core with_core.cpp)
target_link_libraries(with_core PRIVATE costvol::costvol)
add_executable(with_opencv with_opencv.cpp)
target_link_libraries(with_opencv PRIVATE costvol::opencv)

# Each public header must stand alone, in C++17.
foreach(header ${COSTVOL_HEADERS})
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <costvol/${header}>\n")
  target_sources(with_opencv PRIVATE ${PROJECT_BINARY_DIR}/${header}.cpp)
endforeach()
