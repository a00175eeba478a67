# The tests and the benchmark both link this, and either may be built alone. It needs no GoogleTest.
add_library(costvol_hazards STATIC drawing.cpp hazards.cpp)
costvol_compile_options(costvol_hazards)
costvol_use_internals(costvol_hazards)
target_link_libraries(costvol_hazards PUBLIC costvol_archives)
