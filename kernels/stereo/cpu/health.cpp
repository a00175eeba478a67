#include "kernels/stereo/health.h"

#include <atomic>

namespace costvol::stereo {

void add_to_tally(const Cpu& cpu, const TallyArgs& args) {
  std::atomic<std::int64_t> values = 0;
  std::atomic<std::int64_t> too_near = 0;
  // In bands, as threads would queue for the sums after every row.
  constexpr int kMostRows = 32;
  const int height = args.size.height;
  cpu.for_ranges(height, cpu.even_grain(height, kMostRows), [&](int top, int bottom) {
    int finite = 0;
    int infinite = 0;
    for (int y = top; y < bottom; ++y) {
      const float* const row = &args.disparity(0, y);
      for (int x = 0; x < args.size.width; ++x) {
        const float value = row[x * args.disparity.column_stride];
        finite += value < INFINITY ? 1 : 0;
        infinite += value == INFINITY ? 1 : 0;
      }
    }
    values += finite;
    too_near += infinite;
  });
  args.tally->values += values;
  args.tally->too_near += too_near;
}

void write_health(const Cpu& /*cpu*/, const HealthArgs& args) { args.write(); }

void flag_duplicate(const Cpu& /*cpu*/, const DuplicateArgs& args) {
  for (int place = 0; place < DuplicateArgs::kSide * DuplicateArgs::kSide; ++place) {
    if (args.differs_at(place)) return;
  }
  args.flag();
}

}  // namespace costvol::stereo
