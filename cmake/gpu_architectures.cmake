# Chooses the GPU architectures of costvol's own targets.

# costvol_choose_architectures(result KNOWN number... [LOCAL number] [ASKED entry...])
#
# KNOWN are those of nvcc, and LOCAL is this machine's GPU. ASKED is as CMAKE_CUDA_ARCHITECTURES,
# where a plain number means machine code for that GPU, and PTX that a later one compiles for itself.
function(costvol_choose_architectures result)
  cmake_parse_arguments(PARSE_ARGV 1 given "" LOCAL "KNOWN;ASKED")
  set(oldest 75)
  set(local "")
  if(given_LOCAL GREATER_EQUAL oldest AND given_LOCAL IN_LIST given_KNOWN)
    set(local ${given_LOCAL})
  endif()

  set(chosen "")
  set(has_older OFF)
  foreach(entry ${given_ASKED})
    if(entry STREQUAL "native")
      list(APPEND chosen ${local})
    elseif(entry MATCHES "^[0-9]+" AND CMAKE_MATCH_0 GREATER_EQUAL oldest)
      list(APPEND chosen ${entry})
    else()
      set(has_older ON)
    endif()
  endforeach()

  if(COSTVOL_ALL_GPUS OR given_ASKED STREQUAL "all")
    set(chosen 90-virtual)
    foreach(architecture 75 80 86 87 89 90 120)
      if(architecture IN_LIST given_KNOWN)
        list(APPEND chosen ${architecture}-real)
      endif()
    endforeach()
  elseif(chosen)
    # The older code would have served this GPU too.
    if(has_older AND NOT oldest IN_LIST chosen)
      list(REMOVE_ITEM chosen ${oldest}-real ${oldest}-virtual)
      list(PREPEND chosen ${oldest})
    endif()
  elseif(COSTVOL_LOCAL_GPU_ONLY AND local)
    set(chosen ${local})
  elseif(COSTVOL_LOCAL_GPU_ONLY)
    set(chosen ${oldest}-virtual 90)
  else()
    # The kernels take tensor cores from 80 on and overlap from 90 on, by what they were built for.
    # So these three are the fewest that give each GPU its own path.
    set(chosen ${oldest} 80 90)
    if(local AND NOT local IN_LIST chosen)
      list(APPEND chosen ${local}-real)
    endif()
  endif()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

# Sets `result` to CMAKE_CUDA_ARCHITECTURES if the user or a parent project chose it, else to nothing.
function(costvol_asked_architectures result)
  set(asked "${CMAKE_CUDA_ARCHITECTURES}")
  get_property(origin CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
  if(asked STREQUAL "$CACHE{CMAKE_CUDA_ARCHITECTURES}" AND NOT asked STREQUAL "$ENV{CUDAARCHS}")
    # CMake stores nvcc's default, which is 75 from CUDA 13 on.
    if(origin STREQUAL "CUDA architectures" AND asked STREQUAL "75")
      set(asked "")
    endif()
  endif()
  set(${result} "${asked}" PARENT_SCOPE)
endfunction()

# Sets the variables that targets take their architectures from. A parent's stay as they are.
function(costvol_set_architectures)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities ERROR_QUIET)
  set(local 0)
  if(capabilities MATCHES "^([0-9]+)\\.([0-9])")
    set(local ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  endif()
  costvol_asked_architectures(asked)
  costvol_choose_architectures(chosen KNOWN ${known} LOCAL ${local} ASKED ${asked})
  set(CMAKE_CUDA_ARCHITECTURES ${chosen} PARENT_SCOPE)

  # Some parents name theirs in the flags, as PyTorch's CMake package does.
  set(option "-gencode|--generate-code|-arch|--gpu-architecture|-code|--gpu-code")
  string(REGEX REPLACE " (${option})[ =]+[^ ]+" "" flags " ${CMAKE_CUDA_FLAGS}")
  string(STRIP "${flags}" flags)
  set(CMAKE_CUDA_FLAGS "${flags}" PARENT_SCOPE)
endfunction()
