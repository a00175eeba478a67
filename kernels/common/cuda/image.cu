#include "kernels/common/image.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol {
namespace {

template <class T>
__global__ void extremes_kernel(ExtremesArgs args) {
  const auto [x, y] = this_pixel();
  Extremes own{};
  if (witnessed_size(args.first.size).contains(x, y)) {
    own = witnessed_extremes(args.first, args.first.pixel<T>(x, y), args.first.channel_stride);
    own.include(
        witnessed_extremes(args.second, args.second.pixel<T>(x, y), args.second.channel_stride));
  }
  // Reading first spares most of the atomics.
  const auto raise = [](Rank* result, Rank rank) {
    const Rank highest = warp_max(rank);
    if (lane() == 0 && highest > __ldcg(result)) atomicMax(result, highest);
  };
  raise(&args.extremes->highest, own.highest);
  raise(&args.extremes->negated_lowest, own.negated_lowest);
}

template <class T>
__global__ void convert_kernel(ConvertImageArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (!args.image.size.contains(x, y)) return;
  const GreyScale scale = args.white.scale(args.image.dtype);
  const PixelValues values =
      convert_pixel(args.image.pixel<T>(x, y), args.image.channel_stride, scale);
  args.grey(x, y) = values.grey;
  args.colour(x, y) = values.colour;
}

}  // namespace

void find_extremes(const Cuda& cuda, const ExtremesArgs& args) {
  gpu::check(cudaMemsetAsync(args.extremes, 0, sizeof(Extremes), cuda.stream), "clear memory");
  with_element_type(args.first.dtype, [&](auto zero) {
    launch_per_pixel(cuda, extremes_kernel<decltype(zero)>, args.first.size, args);
  });
}

void convert_image(const Cuda& cuda, const ConvertImageArgs& args) {
  with_element_type(args.image.dtype, [&](auto zero) {
    chain_per_pixel(cuda, convert_kernel<decltype(zero)>, args.image.size, args);
  });
}

}  // namespace costvol
