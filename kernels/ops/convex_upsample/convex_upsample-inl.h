// The step of convex_upsample.h that both back ends share.

namespace costvol::ops::COSTVOL_TARGET {

template <class L>
COSTVOL_LANEWISE void compute(const ConvexGradient& step, const L& lanes) {
  auto sum = lanes.all(0);
  COSTVOL_UNROLL_ON_GPU
  for (int k = 0; k < kNeighbours; ++k) {
    const int y = lanes.y + 1 - k / 3;
    const auto share = step.shares(lanes.item, lanes.outer, k, y);
    sum = sum + lanes.load(share.only_if(y >= 0 && y < step.size.height), 1 - k % 3);
  }
  lanes.store(step.grad_values(lanes.item, lanes.outer, lanes.y), sum);
}

}  // namespace costvol::ops::COSTVOL_TARGET
