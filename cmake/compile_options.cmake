# How every target of this project is compiled. None of it reaches a consumer.
function(costvol_compile_options target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF
    CUDA_STANDARD 17 CUDA_STANDARD_REQUIRED ON POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_definitions(${target} PRIVATE
    COSTVOL_WITH_CUDA=$<BOOL:${COSTVOL_WITH_CUDA}>
    COSTVOL_WITH_OPENCV=$<BOOL:${COSTVOL_WITH_OPENCV}>)

  # A project that sets no build type would get kernels that are many times as slow.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
    target_compile_options(${target} PRIVATE -O3 -DNDEBUG)
  endif()

  set(cxx -Wall -Wextra -Wpedantic -Wshadow)
  set(cuda -Xcompiler=-Wall,-Wextra)
  if(COSTVOL_QUICK_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    # GCC takes the included sources for headers.
    list(APPEND cxx $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
  if(COSTVOL_WERROR)
    list(APPEND cxx -Werror)
    list(APPEND cuda -Werror=all-warnings -Xcompiler=-Werror)
  endif()
  if(COSTVOL_SANITIZE)
    list(APPEND cxx -fsanitize=${COSTVOL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${COSTVOL_SANITIZE})
  endif()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
endfunction()

# Lets a target include the library's private headers.
function(costvol_use_internals target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib)
endfunction()
