set(both_back_ends
  band band_backward border box_sum census_cost expand features fill image lookup median plane_fit
  product publish refine select smooth speckle strided_copy)

target_sources(costvol PRIVATE band.cpp lattice.cpp)

foreach(name ${both_back_ends} aggregate_columns aggregate_rows reals volume)
  target_sources(costvol PRIVATE cpu/${name}.cpp)
endforeach()

if(COSTVOL_WITH_CUDA)
  foreach(name ${both_back_ends} aggregate aggregate_wide band_backward_tensor band_tensor
      lookup_backward lookup_features pack)
    target_sources(costvol PRIVATE cuda/${name}.cu)
  endforeach()
endif()
