costvol_add_tests(fixture.cpp layers_test.cpp reference_layers.cpp reference_refiner.cpp
  refiner_test.cpp weights_test.cpp)
