#include "kernels/common/cuda/staging.cuh"
#include "kernels/ops/lookup/lookup_features.cuh"

namespace costvol::ops {
namespace {

constexpr int kChannelMultiple = 8;
constexpr int kTilePixels = 64;
constexpr int kTransposedChannels = 64;

// Transposes a tile through shared memory, unless the features are channels-last already.
template <class Word>
__global__ void __launch_bounds__(kBlockThreads) transpose_kernel(Slice from, FeatureRows to) {
  constexpr int kRun = kWidest<Word>;
  __shared__ Word tile[kTilePixels][kTransposedChannels + larger<int>(4 / sizeof(Word), 1)];
  const int width = from.columns.end;
  const int pixels = width * from.rows.end;
  TaskIndex task(blockIdx.x);
  const int first_channel =
      kTransposedChannels * task.next(divide_up(to.channels, kTransposedChannels));
  const int first_pixel = kTilePixels * task.next(divide_up(pixels, kTilePixels));
  const int batch = task.rest();

  constexpr int kStep = kBlockThreads / kTilePixels;
  const int minor = thread_index() % kTilePixels;
  const int major = thread_index() / kTilePixels;
  const auto read = [&](int pixel, int channel) {
    const int y = (first_pixel + pixel) / width;
    const bool is_inside = y < from.rows.end && first_channel + channel < from.sheets;
    tile[pixel][channel] = is_inside ? __ldg(from.at<Word>(batch, first_channel + channel, y,
                                                           first_pixel + pixel - y * width))
                                     : 0;
  };
  if (from.sheet_stride == 1) {
#pragma unroll 4
    for (int i = 0; i < kTilePixels; i += kStep) read(major + i, minor);
  } else {
#pragma unroll
    for (int i = 0; i < kTransposedChannels; i += kStep) read(minor, major + i);
  }
  __syncthreads();

  for (int i = thread_index() * kRun; i < kTilePixels * kTransposedChannels;
       i += kBlockThreads * kRun) {
    const int pixel = i / kTransposedChannels;
    const int channel = i % kTransposedChannels;
    if (first_pixel + pixel >= pixels || first_channel + channel >= to.channels) continue;
    Widest<Word> run;
#pragma unroll
    for (int k = 0; k < kRun; ++k) run[k] = tile[pixel][channel + k];
    *reinterpret_cast<Widest<Word>*>(to.at(batch, first_pixel + pixel, first_channel + channel)) =
        run;
  }
}

// A thread per vector of a key in `level`.
template <class T>
__global__ void pool_kernel(LookupArgs args, FeatureRows keys, int level) {
  using Real = RealFor<T>;
  constexpr int kRun = kWidest<T>;
  const Size size = args.keys(level);
  const int runs = keys.channels / kRun;
  const std::int64_t thread = std::int64_t{blockIdx.x} * kBlockThreads + thread_index();
  const std::int64_t index = thread / runs;
  if (index >= args.batches() * size.area()) return;
  const int channel = static_cast<int>(thread - index * runs) * kRun;
  const int batch = static_cast<int>(index / size.area());
  const int key = static_cast<int>(index - batch * size.area());

  const int rows = args.along_rows ? 1 : 2;
  const int finer_width = args.keys(level - 1).width;
  const std::int64_t corner =
      args.keys_before(level - 1) + key / size.width * rows * finer_width + key % size.width * 2;
  Real sums[kRun] = {};
  for (int i = 0; i < 2 * rows; ++i) {
    const auto finer = load_widest(
        reinterpret_cast<const T*>(keys.at(batch, corner + i / 2 * finer_width + i % 2, channel)));
#pragma unroll
    for (int k = 0; k < kRun; ++k) sums[k] += static_cast<Real>(finer[k]);
  }
  Widest<T> mean;
#pragma unroll
  for (int k = 0; k < kRun; ++k) mean[k] = static_cast<T>(sums[k] * args.pooling_weight());
  *reinterpret_cast<Widest<T>*>(keys.at(batch, args.keys_before(level) + key, channel)) = mean;
}

FeatureRows take_rows(Arena& arena, const LookupArgs& args, std::int64_t rows) {
  const int channels = round_up(args.channels(), kChannelMultiple);
  void* const data = arena.take(args.a.dtype, args.batches() * rows * channels);
  return {static_cast<char*>(data), rows, channels, args.a.element_bytes};
}

void transpose(const Cuda& cuda, const Slice& from, const FeatureRows& to) {
  const std::int64_t blocks = std::int64_t{from.layers} *
                              divide_up(to.channels, kTransposedChannels) *
                              divide_up(from.columns.end * from.rows.end, kTilePixels);
  with_word_type(from.dtype, [&](auto zero) {
    if constexpr (sizeof zero > 1) {
      launch(cuda, transpose_kernel<decltype(zero)>, LaunchShape{blocks, kBlockThreads}, from, to);
    }
  });
}

}  // namespace

FeatureRows take_queries(Arena& arena, const LookupArgs& args) {
  return take_rows(arena, args, args.queries().area());
}

FeatureRows take_keys(Arena& arena, const LookupArgs& args) {
  return take_rows(arena, args, args.keys_before(args.levels));
}

void fill_queries(const Cuda& cuda, const LookupArgs& args, const FeatureRows& queries) {
  transpose(cuda, args.a, queries);
}

void fill_keys(const Cuda& cuda, const LookupArgs& args, const FeatureRows& keys) {
  transpose(cuda, args.b, keys);
  with_cuda_float_type(args.b.dtype, [&](auto zero) {
    using T = decltype(zero);
    for (int level = 1; level < args.levels; ++level) {
      const std::int64_t threads =
          args.batches() * args.keys(level).area() * (keys.channels / kWidest<T>);
      launch(cuda, pool_kernel<T>,
             LaunchShape{divide_up<std::int64_t>(threads, kBlockThreads), kBlockThreads}, args,
             keys, level);
    }
  });
}

}  // namespace costvol::ops
