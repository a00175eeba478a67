set(both_back_ends
  border census_cost expand features fill image median plane_fit publish refine select smooth
  speckle strided_copy)

foreach(name ${both_back_ends} aggregate_columns aggregate_rows volume)
  target_sources(costvol PRIVATE cpu/${name}.cpp)
endforeach()

if(COSTVOL_WITH_CUDA)
  foreach(name ${both_back_ends} aggregate aggregate_wide)
    target_sources(costvol PRIVATE cuda/${name}.cu)
  endforeach()
endif()
