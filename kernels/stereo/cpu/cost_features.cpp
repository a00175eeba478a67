#include "kernels/stereo/cost_features.h"

namespace costvol::stereo {

void cost_features(const Cpu& cpu, const CostFeaturesArgs& args) {
  cpu.for_ranges(args.rows, 1, [&](int row, int /*end*/) {
    for (int x = 0; x < args.image.width; ++x) write_cost_features(args, x, row);
  });
}

}  // namespace costvol::stereo
