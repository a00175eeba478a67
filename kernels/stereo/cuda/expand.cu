#include "kernels/stereo/expand.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

__global__ void expand_kernel(ExpandRowsArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  const int top = ExpandRowsArgs::row_above(y);
  const int bottom = args.row_below(y);
  const Disparity above = args.even_rows(x, top / 2);
  const Disparity below = args.even_rows(x, bottom / 2);
  const Colour colour = args.guide(x, y);
  const bool resembles_below =
      colour_distance(colour, args.guide(x, bottom)) < colour_distance(colour, args.guide(x, top));
  const Disparity nearer = resembles_below ? below : above;
  args.all_rows(x, y) = abs(below - above) <= kOneSurface ? above + ((below - above) >> 1) : nearer;
}

}  // namespace

void expand_rows(const Cuda& cuda, const ExpandRowsArgs& args) {
  chain_per_pixel(cuda, expand_kernel, args.size, args);
}

}  // namespace costvol::stereo
