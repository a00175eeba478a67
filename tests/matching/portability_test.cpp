// The same bits on every processor: each figure is a checksum of a result on x86-64.
#include <zlib.h>

#include "tests/flow/scenes.h"
#include "tests/support/backends.h"

namespace costvol::test {
namespace {

// A NaN's own bits differ between processors.
unsigned long checksum(Grid<float> map) {
  std::ranges::replace_if(
      map.values, [](float value) { return std::isnan(value); }, -1e9F);
  return crc32_z(0, reinterpret_cast<const Bytef*>(map.values.data()),
                 map.values.size() * sizeof(float));
}

Pair real_pair() {
  const Pair whole = motorcycle_pair();
  const auto part = [](const Array& image) {
    return copy_to(Context::cpu(1), image.slice(0, 130, 290).slice(1, 100, 401), {});
  };
  return {part(whole.left), part(whole.right)};
}

using Portability = BackendTest;

TEST_P(Portability, StereoHasTheBitsOfX86) {
  const Pair pair = real_pair();
  EXPECT_EQ(checksum(match(context, options_for(Preset::fast, {0, 69}), pair).disparity),
            4059045942);
  EXPECT_EQ(checksum(match(context, options_for(Preset::accurate, {0, 69}), pair).disparity),
            1137726012);
}

TEST_P(Portability, FlowHasTheBitsOfX86) {
  const Pair pair = real_pair();
  EXPECT_EQ(checksum(flow_between(context, {Preset::fast}, pair).u), 2880108867);
  EXPECT_EQ(checksum(flow_between(context, {Preset::accurate}, pair).v), 1356427332);
}

COSTVOL_RUN_ON(Portability, all_backends());

}  // namespace
}  // namespace costvol::test
