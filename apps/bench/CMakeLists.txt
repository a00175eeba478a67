find_package(benchmark REQUIRED)

if(NOT TARGET costvol_operator_cases)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/ops/cases operator_cases)
endif()
if(NOT TARGET costvol_hazards)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/stereo/hazards hazards)
endif()

add_executable(costvol_bench
  accuracy.cpp depth.cpp files.cpp hazards.cpp inputs.cpp main.cpp operators.cpp peaks_cpu.cpp
  peer_flow.cpp peer_ssim.cpp peer_stereo.cpp motion.cpp queue.cpp scaling.cpp speed.cpp timed_call.cpp
  timer.cpp)
set_target_properties(costvol_bench PROPERTIES OUTPUT_NAME costvol-bench)
costvol_compile_options(costvol_bench)
costvol_use_internals(costvol_bench)
set_source_files_properties(peaks_cpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(costvol_bench PRIVATE COSTVOL_SAMPLES="${PROJECT_SOURCE_DIR}/data")
target_link_libraries(costvol_bench PRIVATE
  costvol_hazards costvol_operator_cases costvol_archives costvol_highway benchmark::benchmark)

if(COSTVOL_WITH_CUDA)
  target_sources(costvol_bench PRIVATE peaks_gpu.cu)
  target_link_libraries(costvol_bench PRIVATE CUDA::cudart_static)
endif()

if(COSTVOL_WITH_OPENCV)
  target_link_libraries(costvol_bench PRIVATE
    costvol_lib_opencv costvol_opencv_imgcodecs costvol_opencv_imgproc costvol_opencv_core)
  foreach(module matchers optflow quality video)
    if(TARGET costvol_opencv_${module})
      string(TOUPPER ${module} name)
      set_property(SOURCE peer_flow.cpp peer_ssim.cpp peer_stereo.cpp
        APPEND PROPERTY COMPILE_DEFINITIONS COSTVOL_WITH_OPENCV_${name}=1)
      target_link_libraries(costvol_bench PRIVATE costvol_opencv_${module})
    endif()
  endforeach()
endif()

add_executable(costvol_bench_layers EXCLUDE_FROM_ALL layer_peers.cpp layers.cpp timer.cpp)
set_target_properties(costvol_bench_layers PROPERTIES OUTPUT_NAME costvol-bench-layers)
costvol_compile_options(costvol_bench_layers)
costvol_use_internals(costvol_bench_layers)
costvol_import_archives(costvol_bench_layers PRIVATE lib/network)
find_library(COSTVOL_ONEDNN dnnl)
if(COSTVOL_WITH_CUDA)
  find_library(COSTVOL_CUDNN cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
foreach(peer ONEDNN CUDNN)
  if(COSTVOL_${peer})
    target_compile_definitions(costvol_bench_layers PRIVATE COSTVOL_WITH_${peer}=1)
    target_link_libraries(costvol_bench_layers PRIVATE ${COSTVOL_${peer}})
  endif()
endforeach()
