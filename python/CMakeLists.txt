# costvol._core, and the package around it. `pip install .` builds this and nothing else.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_Development.Module_FOUND)
  costvol_fail_for_missing("Python 3.10 or later, with its headers" python3-dev)
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "costvol's Python module needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

nanobind_add_module(costvol_python STABLE_ABI NB_DOMAIN costvol NB_SUPPRESS_WARNINGS
  binding/arrays.cpp
  binding/context.cpp
  binding/datasets.cpp
  binding/files.cpp
  binding/geometry.cpp
  binding/matchers.cpp
  binding/module.cpp
  binding/motion.cpp
  binding/operators.cpp
  binding/queues.cpp
  binding/values.cpp)
costvol_compile_options(costvol_python)
set_target_properties(costvol_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN/libs)
target_link_libraries(costvol_python PRIVATE costvol_archives)
# Our CUDA runtime must not meet PyTorch's, which may be of another version.
target_link_options(costvol_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

set(in_package COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS costvol_python LIBRARY DESTINATION costvol ${in_package})
install(DIRECTORY costvol DESTINATION . ${in_package} PATTERN __pycache__ EXCLUDE)

if(SKBUILD)
  find_program(COSTVOL_PATCHELF patchelf)
  if(NOT COSTVOL_PATCHELF)
    message(FATAL_ERROR "costvol's wheel needs patchelf: ${Python_EXECUTABLE} -m pip install patchelf")
  endif()
  install(CODE "
    set(module \"\${CMAKE_INSTALL_PREFIX}/costvol/$<TARGET_FILE_NAME:costvol_python>\")
    set(built_module [[$<TARGET_FILE:costvol_python>]])
    set(patchelf [[${COSTVOL_PATCHELF}]])
    include([[${PROJECT_SOURCE_DIR}/cmake/carry_libraries.cmake]])" ${in_package})
endif()
