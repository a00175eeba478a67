// A thread per pixel. A point in PCL's layout leaves in one or two 16-byte stores.
#include "kernels/geometry/reproject.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::geometry {
namespace {

__device__ void write_words(const ReprojectArgs& args, int x, int y, int first, float4 words) {
  float* const to = &args.cloud(x, y) + first * args.word_stride;
  const bool is_whole = first + 4 <= args.words;
  if (is_whole && args.word_stride == 1 &&
      reinterpret_cast<std::uintptr_t>(to) % sizeof words == 0) {
    *reinterpret_cast<float4*>(to) = words;
    return;
  }
  to[0] = words.x;
  to[args.word_stride] = words.y;
  to[2 * args.word_stride] = words.z;
  if (is_whole) to[3 * args.word_stride] = words.w;
}

template <class T>
__global__ void reproject_kernel(const __grid_constant__ ReprojectArgs args) {
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  const bool has_colour = args.words == kColouredPointWords;
  const GreyScale scale = args.white.scale(args.image.dtype);
  const Colour colour =
      has_colour ? convert_pixel(args.image.pixel<T>(x, y), args.image.channel_stride, scale).colour
                 : 0;
  float disparity = args.disparity(x, y);
  if (args.has_unseen(y) && args.is_unseen(x, y, disparity)) {
    args.forget(x, y);
    disparity = NAN;
  }
  const bool is_trusted = args.min_confidence == 0 || args.confidence(x, y) >= args.min_confidence;
  const float found = args.projection.depth(disparity);
  const float depth = is_trusted ? found : Projection::doubted(found);

  if (args.metres.data != nullptr) args.metres(x, y) = depth;
  if (args.millimetres != nullptr) {
    args.millimetres[y * args.metres.row_stride + x * args.metres.column_stride] =
        to_millimetres(depth);
  }
  if (args.words == 0) return;
  const Point point = args.projection.point(x, y, depth);
  write_words(args, x, y, 0, {point.x, point.y, point.z, 1});
  if (has_colour)
    write_words(args, x, y, kColourWord, {__uint_as_float(args.packed(colour)), 0, 0, 0});
}

}  // namespace

void reproject(const Cuda& cuda, const ReprojectArgs& args) {
  with_element_type(args.image.dtype, [&](auto zero) {
    launch_per_pixel(cuda, reproject_kernel<decltype(zero)>, args.size, args);
  });
}

}  // namespace costvol::geometry
