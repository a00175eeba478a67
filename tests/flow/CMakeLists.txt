costvol_add_tests(clues_test.cpp fixture.cpp matcher_test.cpp models_test.cpp output_test.cpp
  pyramid_test.cpp reference_fit.cpp reference_models.cpp reference_output.cpp reference_pyramid.cpp
  reference_seeds.cpp reference_variational.cpp scenes.cpp search_test.cpp seeds_test.cpp
  stripes_test.cpp variational_test.cpp)
