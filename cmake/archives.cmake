# The code is compiled in private archives: one for each folder, and in lib/ops one for each
# operator. A program builds only the archives that it imports, and the libraries for users are made
# of them all.

# Sets `result` to the targets of archives, which are named by their paths, such as lib/stereo.
function(costvol_archive_targets result)
  list(TRANSFORM ARGN REPLACE "/" "_" OUTPUT_VARIABLE targets)
  list(TRANSFORM targets PREPEND costvol_)
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# costvol_import_archives(target PUBLIC|PRIVATE path...)
function(costvol_import_archives target scope)
  costvol_archive_targets(archives ${ARGN})
  target_link_libraries(${target} ${scope} ${archives})
endfunction()

# CMake compiles CUDA files as one only from version 3.31 on.
function(costvol_add_cuda_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  if(COSTVOL_QUICK_BUILD AND ARGC GREATER 2)
    set_source_files_properties(${ARGN} PROPERTIES HEADER_FILE_ONLY ON)
    list(TRANSFORM ARGN REPLACE ".+" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\0\"\n")
    string(CONCAT includes ${ARGN})
    file(CONFIGURE OUTPUT ${target}.cu CONTENT "${includes}")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.cu)
  endif()
endfunction()

# Builds the machine code for sm_90 as sm_90a, which has more instructions and serves no later GPU.
# CMake 3.22 has no name for it.
function(costvol_use_hopper_instructions target)
  get_target_property(architectures ${target} CUDA_ARCHITECTURES)
  if(NOT "90" IN_LIST architectures AND NOT "90-real" IN_LIST architectures)
    return()
  endif()
  list(TRANSFORM architectures REPLACE "^90$" 90-virtual)
  list(REMOVE_ITEM architectures 90-real)
  if(NOT architectures)
    set(architectures OFF)
  endif()
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_90a$<COMMA>code=sm_90a>")
endfunction()

# costvol_add_archive([part] [HOPPER] SOURCES file... [IMPORTS path...] [LINKS target...])
#
# The archive's path is this folder's, and then `part`. Without CUDA, .cu files are left out.
function(costvol_add_archive)
  cmake_parse_arguments(PARSE_ARGV 0 given HOPPER "" "SOURCES;IMPORTS;LINKS")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(JOIN / path ${folder} ${given_UNPARSED_ARGUMENTS})
  costvol_archive_targets(target ${path})
  set_property(GLOBAL APPEND PROPERTY COSTVOL_ARCHIVES ${path})

  set(cuda_sources ${given_SOURCES})
  list(FILTER cuda_sources INCLUDE REGEX "[.]cu$")
  list(FILTER given_SOURCES EXCLUDE REGEX "[.]cu$")
  add_library(${target} STATIC ${given_SOURCES})
  if(COSTVOL_WITH_CUDA AND cuda_sources)
    costvol_add_cuda_sources(${target} ${cuda_sources})
    if(given_HOPPER)
      costvol_use_hopper_instructions(${target})
    endif()
  endif()
  costvol_compile_options(${target})
  costvol_use_internals(${target})
  costvol_import_archives(${target} PUBLIC ${given_IMPORTS})
  target_link_libraries(${target} PRIVATE ${given_LINKS})

  # Only the operators promise a tolerance. All else promises the same bits on every back end,
  # which a multiply-add that one compiler fuses and another does not would break.
  if(NOT path MATCHES "^kernels/ops/")
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>" "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")
  endif()
  if(path MATCHES "^kernels/")
    # Highway includes a kernel's file once for each target, so it cannot share a file with others.
    set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
    target_link_libraries(${target} PRIVATE costvol_highway)
    # Loops with square roots and comparisons vectorise only without errno and traps.
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>")
  endif()
  if(COSTVOL_BUILD_FUZZERS AND path MATCHES "^lib/io")
    # Only the parsers guide the fuzzer. Its counters would slow the kernels down.
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()
