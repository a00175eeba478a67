#include "kernels/stereo/realign.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

// A thread takes four pixels, which share their taps. A raster's rows have room for whole fours.
constexpr int kQuad = 4;

template <class Quad, class T>
__device__ Quad& quad_at(Raster<T> raster, int x, int y) {
  return *reinterpret_cast<Quad*>(&raster(x, y));
}

// The last pixel repeats, as nothing has been written beyond it.
template <class Quad, class T>
__device__ Quad load_quad(Raster<T> raster, int width, int x, int y) {
  if (x + kQuad <= width) return quad_at<Quad>(raster, x, y);
  const auto at = [&](int i) { return raster(min(x + i, width - 1), y); };
  return {at(0), at(1), at(2), at(3)};
}

__global__ void keep_originals_kernel(const __grid_constant__ RealignArgs args) {
  take_turn();
  const int x = kQuad * this_pixel().x;
  const int y = this_pixel().y;
  if (!args.size.contains(x, y) || !args.survey->changes_images()) return;
  for (int side = args.first_side(); side < 2; ++side)
    quad_at<ushort4>(args.old_grey[side], x, y) =
        load_quad<ushort4>(args.grey[side], args.size.width, x, y);
  if (args.survey->moves_a_row)
    quad_at<uint4>(args.old_colour, x, y) =
        load_quad<uint4>(args.right_colour, args.size.width, x, y);
}

__device__ void move_rows(const RealignArgs& args, int x, int y, const Taps& down) {
  ushort4 rows[4];
#pragma unroll
  for (int j = 0; j < 4; ++j)
    rows[j] =
        quad_at<ushort4>(args.old_grey[1], x, clamped(y + down.first + j, 0, args.size.height - 1));
  const auto mixed = [&](unsigned short ushort4::*column) {
    return as_grey(down.mix([&](int j) { return static_cast<float>(rows[j].*column); }));
  };
  quad_at<ushort4>(args.grey[1], x, y) = {mixed(&ushort4::x), mixed(&ushort4::y),
                                          mixed(&ushort4::z), mixed(&ushort4::w)};
}

__device__ void resample(const RealignArgs& args, int side, int x, int y) {
  const RunTaps taps = args.taps(side, x, y);
  const auto column = [&](int step) { return clamped(x + step, 0, args.size.width - 1); };
  const auto row = [&](int step) { return clamped(y + step, 0, args.size.height - 1); };
  float columns[kQuad + 3];
#pragma unroll
  for (int i = 0; i < kQuad + 3; ++i) {
    columns[i] = taps.down.mix([&](int j) {
      return static_cast<float>(
          args.old_grey[side](column(taps.across.first + i), row(taps.down.first + j)));
    });
  }
  const auto grey = [&](int i) {
    return as_grey(taps.across.mix([&](int j) { return columns[i + j]; }));
  };
  const auto colour = [&](int i) {
    return args.old_colour(column(taps.across.nearest() + i), row(taps.down.nearest()));
  };
  quad_at<ushort4>(args.grey[side], x, y) = {grey(0), grey(1), grey(2), grey(3)};
  if (side == 1 && args.survey->moves_a_row)
    quad_at<uint4>(args.right_colour, x, y) = {colour(0), colour(1), colour(2), colour(3)};
}

__global__ void realign_kernel(const __grid_constant__ RealignArgs args) {
  take_turn();
  const int x = kQuad * this_pixel().x;
  const int y = this_pixel().y;
  if (!args.size.contains(x, y) || !args.survey->changes_images()) return;
  if (args.is_slight()) return move_rows(args, x, y, args.taps(1, x, y).down);
  for (int side = args.first_side(); side < 2; ++side) resample(args, side, x, y);
}

}  // namespace

void realign_images(const Cuda& cuda, const RealignArgs& args) {
  const Size quads = tiles_for(args.size, {kQuad, 1});
  chain_per_pixel(cuda, keep_originals_kernel, quads, args);
  chain_per_pixel(cuda, realign_kernel, quads, args);
}

}  // namespace costvol::stereo
