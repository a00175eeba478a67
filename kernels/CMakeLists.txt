# BOTH names the kernels with a file for each back end; CPU and CUDA name further files of one.
function(costvol_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 names "" "" "BOTH;CPU;CUDA")
  set(sources "")
  foreach(name ${names_BOTH} ${names_CPU})
    list(APPEND sources cpu/${name}.cpp)
  endforeach()
  if(COSTVOL_WITH_CUDA)
    foreach(name ${names_BOTH} ${names_CUDA})
      list(APPEND sources cuda/${name}.cu)
    endforeach()
  endif()
  target_sources(${target} PRIVATE ${sources})
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target}
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

target_sources(costvol_matching PRIVATE band.cpp lattice.cpp)
costvol_add_kernels(costvol_matching
  BOTH band border box_sum census_cost cost_features expand features fill image median plane_fit
       publish refine select smooth speckle ssim stored_cost strided_copy warp
  CPU aggregate_columns aggregate_rows reals volume
  CUDA aggregate aggregate_wide band_tensor pack)

target_sources(costvol_matching PRIVATE flow/models.cpp)
costvol_add_kernels(costvol_matching
  BOTH flow_search flow_spread flow_steps remap reproject
  CPU streamed_copy)

# With no fused multiply-add, these give the same bits on every back end.
set_source_files_properties(cpu/flow_steps.cpp cpu/reproject.cpp TARGET_DIRECTORY costvol_matching
  PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno;-fno-trapping-math"
  SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(cuda/flow_steps.cu cuda/reproject.cu TARGET_DIRECTORY costvol_matching
  PROPERTIES COMPILE_OPTIONS --fmad=false)

costvol_add_kernels(costvol_operators
  BOTH band_backward lookup product ssim_backward warp_backward window
  CUDA band_backward_tensor lookup_backward lookup_features)
