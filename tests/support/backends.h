// Fixtures that run a test on each back end.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <vector>

#include "costvol/context.h"

namespace costvol::test {

/// A Highway target, or else the GPU.
struct Backend {
  static constexpr std::int64_t kCuda = 0;
  std::int64_t target;
};

std::ostream& operator<<(std::ostream& out, const Backend& backend);

/// Every Highway target that this machine runs, and the GPU.
std::vector<Backend> all_backends();
/// The best Highway target, and the GPU.
std::vector<Backend> both_devices();

/// Skips the test when there is no GPU, or fails it if COSTVOL_REQUIRE_GPU is 1. For SetUp.
void need_gpu();

/// Whether COSTVOL_SHRINK_TESTS is 1. It cuts down the tests that are too slow for racecheck.
bool shrinks_tests();

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  void TearDown() override;

  Context context = Context::cpu(3);
};

#define COSTVOL_RUN_ON(suite, backends) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(backends), testing::PrintToStringParamName())

}  // namespace costvol::test
