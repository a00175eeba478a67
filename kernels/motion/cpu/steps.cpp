#include "kernels/motion/steps.h"

namespace costvol::motion {
namespace {

// With copies, the compiler need not fear that a store changes them.
[[gnu::flatten]] void write_row(WriteMaps step, int y) {
  const Track track = *step.scene.track;
  step.scene.track = &track;
  for (int x = 0; x < step.scene.size.width; ++x) step(x, y);
}

}  // namespace

void run(const Cpu& cpu, const Step& any_step) {
  std::visit(
      [&](const auto& step) {
        constexpr int kItemsPerTask = 32;
        cpu.for_ranges(step.count(), kItemsPerTask, [&](int begin, int end) {
          for (int item = begin; item < end; ++item) step(item);
        });
      },
      any_step);
}

void write_maps(const Cpu& cpu, const WriteMaps& step) {
  cpu.for_rows(step.scene.size.height, [&](int y) { write_row(step, y); });
}

}  // namespace costvol::motion
