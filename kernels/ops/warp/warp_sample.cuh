// What both warp kernels are made of. A block covers a tile, as neighbouring rows share the cache
// lines that they read. A sample's reads must wait for its shift, so a thread takes several pixels
// of a column and asks for each shift a pixel early. It takes the channels a few at a time, so that
// many reads are under way together.
#pragma once

#include "kernels/common/cuda/divisor.cuh"
#include "kernels/common/cuda/staging.cuh"
#include "kernels/common/cuda/stepped.cuh"
#include "kernels/ops/warp/warp.h"

namespace costvol::ops {

inline constexpr int kChannelsAtOnce = 3;

/// A thread's pixels: rows `y`, `y + kBlockRows` and so on, below `end`.
struct PixelColumn {
  int layer;
  int x;
  int y;
  int end;
};

/// Shares out the pixels of each layer, with a warp per 32 of a row. Threads beyond the right edge
/// run too.
class PixelGrid {
 public:
  PixelGrid(Size size, std::int64_t layers)
      : height_(size.height), across_(divide_up(size.width, kWarp)) {
    const std::int64_t strips = layers * across_.value();
    const std::int64_t enough_blocks = kEnoughBlocks * gpu::capacity().multiprocessors;
    tile_height_ =
        kBlockRows * static_cast<int>(clamped<std::int64_t>(
                         strips * divide_up(height_, kBlockRows) / enough_blocks, 1, kMostPixels));
    down_ = Divisor(divide_up(height_, tile_height_));
    blocks_ = strips * down_.value();
  }

  LaunchShape shape() const { return {blocks_, kBlockThreads}; }

  __device__ PixelColumn column() const {
    int rest = static_cast<int>(blockIdx.x);
    const int x = across_.split(rest) * kWarp + lane_index();
    const int top = down_.split(rest) * tile_height_;
    return {rest, x, top + warp_index(), smaller(top + tile_height_, height_)};
  }

 private:
  static constexpr int kEnoughBlocks = 14;  // For each multiprocessor.
  static constexpr int kMostPixels = 4;

  int height_;
  int tile_height_;
  Divisor across_;
  Divisor down_;
  std::int64_t blocks_;
};

template <class Real, bool kIsFlow>
struct Sample {
  static constexpr int kCorners = kIsFlow ? 4 : 2;  ///< The upper two, then the lower two.

  /// Whether a corner lies in the image, and whether it has any weight too.
  __device__ bool has(int corner) const {
    return (corner < 2 ? down.has_first : down.has_second) &&
           (corner % 2 == 0 ? across.has_first : across.has_second);
  }
  __device__ bool uses(int corner) const {
    return has(corner) && (corner < 2 || down.fraction > 0) &&
           (corner % 2 == 0 || across.fraction > 0);
  }

  __device__ Real weight(int corner) const {
    const Real along_x = corner % 2 == 0 ? 1 - across.fraction : across.fraction;
    return kIsFlow ? along_x * (corner < 2 ? 1 - down.fraction : down.fraction) : along_x;
  }

  Taps<Real> across;
  Taps<Real> down;
};

/// Calls `visit(y, sample)` for each of the thread's pixels.
template <class Real, bool kIsFlow, class Visit>
__device__ void for_each_sample(const WarpArgs& args, const PixelColumn& at, const Visit& visit) {
  if (at.y >= at.end) return;
  const Real* shift = args.field.at<Real>(at.layer, 0, at.y, at.x);
  Real u = load_global(shift);
  Real v = kIsFlow ? load_global(shift + args.field.sheet_stride) : 0;
#pragma unroll 1
  for (int y = at.y; y < at.end; y += kBlockRows) {
    const Sample<Real, kIsFlow> sample{
        {at.x, kIsFlow ? u : -u, args.image_size().width, args.repeats_edge},
        {y, v, args.image_size().height, args.repeats_edge}};
    shift += kBlockRows * args.field.row_stride;
    if (y + kBlockRows < at.end) {
      u = load_global(shift);
      if (kIsFlow) v = load_global(shift + args.field.sheet_stride);
    }
    visit(y, sample);
  }
}

/// Reads the corners of a sample in one channel after another.
template <class T, int kCorners>
class CornerReader {
 public:
  template <class AnySample>
  __device__ CornerReader(const Slice& image, const T* sheet, const AnySample& sample)
      : image_(image),
        first_(sheet + sample.down.first * image.row_stride +
               sample.across.first * image.column_stride) {}

  /// Corners that are not `wanted(corner)` are zero.
  template <class Wanted>
  __device__ void next(const Wanted& wanted, T (&values)[kCorners]) {
    const T* const lower = stepped(first_, image_.row_stride);
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      const T* const left = corner < 2 ? first_ : lower;
      const T* const from = corner % 2 == 0 ? left : stepped(left, image_.column_stride);
      values[corner] = wanted(corner) ? load_global(from) : T{};
    }
    first_ = stepped(first_, image_.sheet_stride);
  }

 private:
  const Slice& image_;
  const T* first_;
};

/// Calls `work(zero, is_flow)`, with an element and a constant.
template <class Work>
void with_element_and_field(const WarpArgs& args, const Work& work) {
  with_cuda_float_type(args.image.dtype, [&](auto zero) {
    args.is_flow() ? work(zero, std::true_type()) : work(zero, std::false_type());
  });
}

}  // namespace costvol::ops
