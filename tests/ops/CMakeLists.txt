costvol_add_tests(fixture.cpp operators_test.cpp pitfalls_test.cpp reference_images.cpp
  reference_volumes.cpp sizes_test.cpp ssim_test.cpp tensors.cpp warp_test.cpp window_test.cpp)
