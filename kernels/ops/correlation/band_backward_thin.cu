// The backward band for few channels and a patch of one row, as in group-wise correlation. The
// weights are most of the traffic there, and each is used once. So a thread takes one pixel in
// eight channels, and reads its weights straight from global memory.
#include "kernels/common/cuda/stepped.cuh"
#include "kernels/common/cuda/terms.cuh"
#include "kernels/ops/correlation/band_gradient.cuh"

namespace costvol::ops {
namespace {

constexpr int kThinChannels = 8;
constexpr int kThinColumns = 256;
constexpr int kThinChunk = 64;
constexpr int kWeightsAtOnce = 16;

struct ThinLaunch {
  BandGradients gradients;
  float scale;
  /// Blocks are numbered by these, the fastest first. Both sides then find the weights in the
  /// cache.
  Divisor sides, channel_tiles, columns, rows;
  PartDivisor parts;
};

using Channels = Widest<float>[kThinChannels / kWidest<float>];

template <class T>
__device__ void read_channels(const Slice& row, int x, Channels& values) {
  const bool is_inside = row.rows.contains(0) && row.columns.contains(x);
  const T* from = row.at<T>(0, 0, 0, x);
#pragma unroll
  for (int c = 0; c < kThinChannels; ++c, from = stepped(from, row.sheet_stride))
    values[c / 4][c % 4] = is_inside && c < row.sheets ? static_cast<float>(load_global(from)) : 0;
}

template <class T>
__global__ void __launch_bounds__(kThinColumns)
    thin_gradient_kernel(const __grid_constant__ ThinLaunch plan) {
  __shared__ Widest<float> sources[kThinChannels / 4][kThinColumns + kThinChunk];
  int block = static_cast<int>(blockIdx.x);
  const BandGradient& gradient = plan.gradients.sides[plan.sides.split(block)];
  const int channel = kThinChannels * plan.channel_tiles.split(block);
  const int first_x = thread_count() * plan.columns.split(block);
  const int y = plan.rows.split(block);
  const Part part = plan.parts[block];
  const int x = first_x + thread_index();

  const Slice source = gradient.source[part].from(0, channel, y, first_x);
  const Slice weights = gradient.weights[part].from(0, 0, y, x);
  // The displacements at which this pixel has a weight.
  Span weighted{0, weights.rows.contains(0) ? weights.sheets : 0};
  weighted = weighted.within(gradient.skew != 0            ? weights.columns
                             : weights.columns.contains(0) ? weighted
                                                           : Span{});
  const T* next = weights.at<T>(0, 0, 0, 0);
  const std::int64_t weight_step = weights.sheet_stride + gradient.skew * weights.column_stride;
  Channels sums = {};
  for (int first = 0; first < weights.sheets; first += kWeightsAtOnce) {
    T batch[kWeightsAtOnce];
#pragma unroll
    for (int i = 0; i < kWeightsAtOnce; ++i, next = stepped(next, weight_step))
      batch[i] = weighted.contains(first + i) ? load_global(next) : T{};
    if (first % kThinChunk == 0) {
      __syncthreads();
      const int count =
          thread_count() + min(round_up(weights.sheets - first, kWeightsAtOnce), kThinChunk);
      for (int i = thread_index(); i < count; i += thread_count()) {
        Channels values;
        read_channels<T>(source, first + i, values);
        for (int quad = 0; quad < kThinChannels / 4; ++quad) sources[quad][i] = values[quad];
      }
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < kWeightsAtOnce * kThinChannels / 4; ++i) {
      const Widest<float> values = sources[i % 2][thread_index() + first % kThinChunk + i / 2];
#pragma unroll
      for (int c = 0; c < 4; ++c)
        add_term<Term::product>(sums[i % 2][c], static_cast<float>(batch[i / 2]), values[c]);
    }
  }

  const Slice target = gradient.target[part].from(0, channel, y, x);
  if (!target.rows.contains(0) || !target.columns.contains(0)) return;
  T* to = target.at<T>(0, 0, 0, 0);
#pragma unroll
  for (int c = 0; c < kThinChannels; ++c, to = stepped(to, target.sheet_stride)) {
    if (c < target.sheets) store_global(to, static_cast<T>(plan.scale * sums[c / 4][c % 4]));
  }
}

}  // namespace

bool is_thin(const BandArgs& args) {
  return args.comparison == Comparison::multiply && args.a.first.dtype != DType::float64 &&
         args.volume.first.dtype == args.a.first.dtype && args.patch().height == 1 &&
         args.channels() <= 2 * kThinChannels;
}

void thin_band_gradients(const Cuda& cuda, const BandArgs& args, const BandGradients& gradients) {
  const int threads =
      kWarp * even_part(divide_up(gradients.size.width, kWarp), kThinColumns / kWarp);
  const int channel_tiles = divide_up(args.channels(), kThinChannels);
  const Size tiles = tiles_for(gradients.size, {threads, 1});
  const ThinLaunch plan{gradients,
                        static_cast<float>(args.scale),
                        Divisor(gradients.count),
                        Divisor(channel_tiles),
                        Divisor(tiles.width),
                        Divisor(tiles.height),
                        PartDivisor(args.parts)};
  const LaunchShape shape{gradients.count * channel_tiles * tiles.area() * args.parts.count(),
                          threads};
  with_cuda_float_type(args.a.first.dtype, [&](auto zero) {
    if constexpr (sizeof zero <= sizeof(float))
      launch(cuda, thin_gradient_kernel<decltype(zero)>, shape, plan);
  });
}

}  // namespace costvol::ops
