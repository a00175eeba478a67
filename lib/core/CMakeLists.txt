set(gpu_sources gpu_none.cpp)
if(COSTVOL_WITH_CUDA)
  set(gpu_sources gpu_async.cpp gpu_blocks.cpp gpu_cuda.cpp gpu_probe.cu)
endif()
costvol_add_archive(
  SOURCES array.cpp backend.cpp context.cpp image_size.cpp keeping_allocator.cpp memory.cpp
          system.cpp thread_pool.cpp view.cpp view_checks.cpp ${gpu_sources}
  LINKS Threads::Threads costvol_highway)
target_compile_definitions(costvol_lib_core PRIVATE COSTVOL_VERSION="${PROJECT_VERSION}")

# What every other archive needs.
target_include_directories(costvol_lib_core PUBLIC ../include)
target_link_libraries(costvol_lib_core PUBLIC Eigen3::Eigen)
if(COSTVOL_WITH_CUDA)
  # The static runtime loads the driver on demand, so programs also start where there is none.
  target_link_libraries(costvol_lib_core PUBLIC CUDA::cudart_static)
endif()
