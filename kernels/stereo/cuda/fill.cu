// A warp sweeps a row, 32 pixels at a time. A gap that reaches the end of those stays open until a
// value turns up, and is then filled by the whole warp.
#include "kernels/stereo/fill.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::stereo {
namespace {

__global__ void fill_rows_kernel(FillArgs args) {
  const auto y = static_cast<int>(blockIdx.x);
  const int width = args.size.width;
  const auto load = [&](int x) { return x < width ? args.map(x, y) : NAN; };
  int gap_begin = 0;
  float before_gap = NAN;
  const auto close_gap = [&](int end, float after_gap) {
    const float value = gap_value(before_gap, after_gap);
    if (isnan(value)) return;
    for (int x = gap_begin + lane(); x < end; x += kWarp) args.map(x, y) = value;
  };

  float next = load(lane());
  for (int start = 0; start < width; start += kWarp) {
    const float value = next;
    next = load(start + kWarp + lane());
    const unsigned known = __ballot_sync(kAllLanes, !isnan(value));
    if (known == 0) continue;
    const auto value_of = [&](int source) { return __shfl_sync(kAllLanes, value, source); };
    // The lowest and the highest lane of a mask.
    const auto first_of = [](unsigned lanes) { return __ffs(lanes) - 1; };
    const auto last_of = [](unsigned lanes) { return kWarp - 1 - __clz(lanes); };

    close_gap(start + first_of(known), value_of(first_of(known)));
    // One below a lane's bit is the mask of all lanes before it.
    const unsigned earlier = known & ((1U << lane()) - 1);
    const unsigned later = known & ~earlier;
    const float inner = gap_value(value_of(last_of(earlier)), value_of(first_of(later)));
    if (isnan(value) && earlier != 0 && later != 0) args.map(start + lane(), y) = inner;
    gap_begin = start + last_of(known) + 1;
    before_gap = value_of(last_of(known));
  }
  close_gap(width, NAN);
}

__global__ void guess_kernel(const __grid_constant__ GuessArgs args) {
  const auto [x, y] = this_pixel();
  if (args.size.contains(x, y)) args.guess(x, y);
}

}  // namespace

void guess_holes(const Cuda& cuda, const GuessArgs& args) {
  launch_per_pixel(cuda, guess_kernel, args.size, args);
}

void fill_gaps(const Cuda& cuda, const FillArgs& args) {
  launch(cuda, fill_rows_kernel, args.size.height, kWarp, args);
  launch(cuda, fill_rows_kernel, args.size.width, kWarp, args.transposed());
}

}  // namespace costvol::stereo
