// What both warp kernels are made of. A thread finds its pixel's sample once, and then takes the
// channels a few at a time, so that many reads are under way together. A block covers a tile, as
// neighbouring rows share the cache lines that they read.
#pragma once

#include "kernels/cuda/divisor.cuh"
#include "kernels/cuda/staging.cuh"
#include "kernels/warp.h"

namespace costvol::kernels {

inline constexpr int kChannelsAtOnce = 4;

/// A thread per pixel of each layer, and a warp per 32 of a row. Threads beyond the edges run too.
class PixelGrid {
 public:
  struct Pixel {
    int layer;
    int x;
    int y;
  };

  PixelGrid(Size size, std::int64_t layers)
      : across_(divide_up(size.width, kWarp)),
        down_(divide_up(size.height, kBlockRows)),
        blocks_(layers * across_.value() * down_.value()) {}

  LaunchShape shape() const { return {blocks_, kBlockThreads}; }

  __device__ Pixel pixel() const {
    int rest = static_cast<int>(blockIdx.x);
    const int x = across_.split(rest) * kWarp + lane_index();
    const int y = down_.split(rest) * kBlockRows + warp_index();
    return {rest, x, y};
  }

 private:
  Divisor across_;
  Divisor down_;
  std::int64_t blocks_;
};

/// The values around a sample: the upper two, then the lower two.
template <class Real>
struct Corners {
  Real values[2][2];
};

template <class Real, bool kIsFlow>
struct Sample {
  __device__ Sample(const WarpArgs& args, PixelGrid::Pixel at)
      : across(at.x, kIsFlow ? shift(args, at, 0) : -shift(args, at, 0), args.image_size().width,
               args.repeats_edge),
        down(at.y, kIsFlow ? shift(args, at, 1) : 0, args.image_size().height, args.repeats_edge) {}

  /// Whether a corner lies in the image, and whether it has any weight too.
  __device__ bool has(int row, int column) const {
    return (row == 0 ? down.has_first : kIsFlow && down.has_second) &&
           (column == 0 ? across.has_first : across.has_second);
  }
  __device__ bool uses(int row, int column) const {
    return has(row, column) && (row == 0 || down.fraction > 0) &&
           (column == 0 || across.fraction > 0);
  }

  __device__ Real weight(int row, int column) const {
    const Real along_x = column == 0 ? 1 - across.fraction : across.fraction;
    return kIsFlow ? along_x * (row == 0 ? 1 - down.fraction : down.fraction) : along_x;
  }

  /// The first corner's place in a slice with the image's shape.
  template <class T>
  __device__ T* corner_in(const Slice& slice, int layer, int plane) const {
    return slice.at<T>(layer, plane, down.first, across.first);
  }

  Taps<Real> across;
  Taps<Real> down;

 private:
  __device__ static Real shift(const WarpArgs& args, PixelGrid::Pixel at, int axis) {
    return __ldg(args.field.at<Real>(at.layer, axis, at.y, at.x));
  }
};

/// Those that `wanted(row, column)` names; the others are zero.
template <class T, class Wanted>
__device__ Corners<RealFor<T>> read_corners(const Slice& image, const T* first,
                                            const Wanted& wanted) {
  Corners<RealFor<T>> corners;
#pragma unroll
  for (int row = 0; row < 2; ++row) {
#pragma unroll
    for (int column = 0; column < 2; ++column) {
      const T* const corner = first + row * image.row_stride + column * image.column_stride;
      corners.values[row][column] =
          static_cast<RealFor<T>>(wanted(row, column) ? __ldg(corner) : T{});
    }
  }
  return corners;
}

/// Calls `work(zero, is_flow)`, with an element and a constant.
template <class Work>
void with_element_and_field(const WarpArgs& args, const Work& work) {
  with_cuda_float_type(args.image.dtype, [&](auto zero) {
    args.is_flow() ? work(zero, std::true_type()) : work(zero, std::false_type());
  });
}

}  // namespace costvol::kernels
