# The tests and the benchmark both link this, and either may be built alone. It needs no GoogleTest.
add_library(costvol_operator_cases STATIC
  correlation.cpp list.cpp lookup.cpp networks.cpp row_pairs.cpp ssim.cpp warp.cpp window.cpp
  ../reference_images.cpp ../reference_networks.cpp ../reference_volumes.cpp ../values.cpp)
costvol_compile_options(costvol_operator_cases)
costvol_use_internals(costvol_operator_cases)
# Nothing here is timed, so full optimisation would only slow the build.
target_compile_options(costvol_operator_cases PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(costvol_operator_cases PUBLIC costvol_archives)
