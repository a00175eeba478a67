#include "tests/support/backends.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

#include "costvol/error.h"

namespace costvol::test {
namespace {

bool is_set_to_one(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Backend& backend) {
  return out << (backend.target == Backend::kCuda ? "CUDA" : hwy::TargetName(backend.target));
}

std::vector<Backend> all_backends() {
  std::vector<Backend> backends;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    backends.push_back({target});
  }
  backends.push_back({Backend::kCuda});
  return backends;
}

std::vector<Backend> both_devices() { return {all_backends().front(), {Backend::kCuda}}; }

void need_gpu() {
  try {
    Context::cuda();
  } catch (const DeviceError& error) {
    if (is_set_to_one("COSTVOL_REQUIRE_GPU")) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

bool shrinks_tests() { return is_set_to_one("COSTVOL_SHRINK_TESTS"); }

void BackendTest::SetUp() {
  if (GetParam().target != Backend::kCuda) {
    return hwy::SetSupportedTargetsForTest(GetParam().target);
  }
  need_gpu();
  if (!IsSkipped() && !HasFatalFailure()) context = Context::cuda();
}

void BackendTest::TearDown() { hwy::SetSupportedTargetsForTest(0); }

}  // namespace costvol::test
