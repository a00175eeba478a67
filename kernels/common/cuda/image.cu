#include "kernels/common/image.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol {
namespace {

template <class T>
__global__ void peak_kernel(PeakArgs args) {
  const auto [x, y] = this_pixel();
  float peak = 0;
  if (witnessed_size(args.first.size).contains(x, y)) {
    peak =
        larger(witnessed_peak(args.first, args.first.pixel<T>(x, y), args.first.channel_stride),
               witnessed_peak(args.second, args.second.pixel<T>(x, y), args.second.channel_stride));
  }
  // Floats that are not negative order like their bits. Reading first spares most of the atomics.
  const unsigned bits = warp_max(__float_as_uint(peak));
  auto* const result = reinterpret_cast<unsigned*>(args.peak);
  if (lane() == 0 && bits > __ldcg(result)) atomicMax(result, bits);
}

template <class T>
__global__ void convert_kernel(ConvertImageArgs args) {
  const auto [x, y] = this_pixel();
  if (!args.image.size.contains(x, y)) return;
  const float scale = __fdiv_rn(kWhiteGrey, args.white.resolve(args.image.dtype));
  const PixelValues values =
      convert_pixel(args.image.pixel<T>(x, y), args.image.channel_stride, scale);
  args.grey(x, y) = values.grey;
  args.colour(x, y) = values.colour;
}

}  // namespace

void find_peak(const Cuda& cuda, const PeakArgs& args) {
  gpu::check(cudaMemsetAsync(args.peak, 0, sizeof(float), cuda.stream), "clear memory");
  with_element_type(args.first.dtype, [&](auto zero) {
    launch_per_pixel(cuda, peak_kernel<decltype(zero)>, args.first.size, args);
  });
}

void convert_image(const Cuda& cuda, const ConvertImageArgs& args) {
  with_element_type(args.image.dtype, [&](auto zero) {
    launch_per_pixel(cuda, convert_kernel<decltype(zero)>, args.image.size, args);
  });
}

}  // namespace costvol
