// libFuzzer's entry point. The build names the target.
#include <cstddef>
#include <cstdint>

#include "targets.h"

#ifndef COSTVOL_FUZZ_TARGET
#define COSTVOL_FUZZ_TARGET try_fields
#endif

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  costvol::test::COSTVOL_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
