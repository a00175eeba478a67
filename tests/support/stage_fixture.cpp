#include "tests/support/stage_fixture.h"

namespace costvol::test {

Grid<Colour> StageTest::random_guide(Size size) {
  return reference::make_grid<Colour>(size.width, size.height, [&](int, int) {
    const int spread = 255 >> random(0, 7);
    return random(0, spread) | random(0, spread) << 8 | random(0, spread) << 16;
  });
}

reference::Disparities StageTest::random_disparities(Size size, stereo::Candidates candidates) {
  struct Patch {
    int level, per_x, per_y, noise, hole_percent;
  };
  const auto patches =
      reference::make_grid<Patch>(size.width / 27 + 1, size.height / 19 + 1, [&](int, int) {
        return Patch{random(candidates.lowest(), candidates.highest()), random(-120, 120),
                     random(-120, 120), 320 >> random(0, 5), 96 >> random(0, 5)};
      });
  return reference::make_grid<stereo::Disparity>(size.width, size.height, [&](int x, int y) {
    const Patch& patch = patches(x / 27, y / 19);
    if (random(0, 99) < patch.hole_percent) return stereo::kNoDisparity;
    if (random(0, 99) < 4) return random(candidates.lowest(), candidates.highest());
    const int value = patch.level + patch.per_x * (x % 27) + patch.per_y * (y % 19) +
                      random(-patch.noise, patch.noise);
    return std::clamp(value, candidates.lowest(), candidates.highest());
  });
}

reference::Costs StageTest::random_costs(Size size, int count, int highest) {
  return reference::make_grid<std::vector<int>>(size.width, size.height, [&](int x, int y) {
    // Some pixels have only high costs. The rest have a valley that visits both ends of the range.
    const int lowest = random(0, 9) == 0 ? highest - 3 : highest / 4;
    std::vector<int> costs(count);
    for (int& cost : costs) cost = random(lowest, highest);
    const int valley = (x / 3 + y / 3) % 3 * (count - 1) / 2;
    if (lowest == highest / 4) {
      costs[std::clamp(valley + random(-1, 1), 0, count - 1)] = random(0, lowest);
    }
    return costs;
  });
}

std::uint8_t* StageTest::device_bytes(std::int64_t count) {
  std::vector<std::uint8_t> garbage(count);
  std::uint32_t state = generator_();
  for (std::uint8_t& byte : garbage) {
    state = state * 1664525 + 1013904223;
    // Long runs of zeros look like real disparities, which garbage alone would not.
    byte = (&byte - garbage.data()) / 1024 % 2 == 0 ? 0 : state >> 24;
  }
  allocations_.push_back(copy_to(context, ConstView(garbage.data(), {count}), context.device()));
  return static_cast<std::uint8_t*>(allocations_.back().data());
}

stereo::Volume StageTest::volume(Size size, int candidates) {
  int pitch = 0;
  run([&](const auto& backend) { pitch = stereo::volume_pitch(backend, candidates); });
  return {device_bytes(size.area() * pitch), size, pitch};
}

stereo::Volume StageTest::upload(const reference::Costs& costs) {
  const stereo::Volume result =
      volume({costs.width, costs.height}, static_cast<int>(costs(0, 0).size()));
  std::vector<std::uint8_t> bytes;
  for (std::vector<int> pixel : costs.values) {
    pixel.resize(result.pitch, stereo::kWorstCost);
    bytes.insert(bytes.end(), pixel.begin(), pixel.end());
  }
  copy(context, ConstView(bytes.data(), {result.bytes()}),
       View(result.data, {result.bytes()}, context.device()));
  return result;
}

reference::Costs StageTest::download(const stereo::Volume& from, int candidates) {
  const Array bytes = copy_to(
      context,
      ConstView(from.data, {from.size.height, from.size.width, from.pitch}, context.device()),
      Device::cpu());
  int bad_padding = 0;
  auto costs =
      reference::make_grid<std::vector<int>>(from.size.width, from.size.height, [&](int x, int y) {
        const std::uint8_t* const pixel = &bytes.at<std::uint8_t>(y, x, 0);
        for (int k = candidates; k < from.pitch; ++k) {
          bad_padding += pixel[k] == stereo::kWorstCost ? 0 : 1;
        }
        return std::vector<int>(pixel, pixel + candidates);
      });
  EXPECT_EQ(bad_padding, 0);
  return costs;
}

Scratch StageTest::scratch_for(const stereo::Volume& sums) {
  const std::int64_t bytes = context.device().is_cuda()
                                 ? sums.bytes()
                                 : 2 * stereo::aggregation_bytes_per_thread(sums.size, sums.pitch);
  return {device_bytes(bytes), bytes};
}

}  // namespace costvol::test
