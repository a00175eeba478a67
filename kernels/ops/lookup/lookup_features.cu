#include "kernels/common/cuda/staging.cuh"
#include "kernels/common/cuda/stepped.cuh"
#include "kernels/ops/lookup/lookup_features.cuh"

namespace costvol::ops {
namespace {

constexpr int kChannelMultiple = 8;
// A warp copies a square of pixels, with a lane for each channel, and pools it on the way.
constexpr int kPooledLevels = 3;
constexpr int kSquare = 1 << kPooledLevels;
constexpr Size kCopiedTile{kWarp, kSquare};
constexpr int kCopyThreads = kWarp * kCopiedTile.width / kSquare;
template <class T>
constexpr int kCopiedChannels = sizeof(T) == 8 ? 16 : 32;

struct FeatureCopy {
  Slice from;
  FeatureRows to;
  int levels;
  Size tiles;
  int blocks;
};

struct FeatureCopies {
  LookupArgs args;
  FeatureCopy queries;
  FeatureCopy keys;
};

template <class T, bool kAlongRows>
class SquareCopy {
 public:
  using Real = RealFor<T>;

  /// `pixels` is the lane's first in shared memory, and `corner` the same in the image.
  __device__ SquareCopy(const LookupArgs& args, const FeatureCopy& copy, int batch, int channel,
                        const Real* pixels, Offset corner)
      : pixels_(pixels), channels_(copy.to.channels) {
#pragma unroll
    for (int level = 0; level <= kPooledLevels; ++level) {
      const Size size =
          level == 0 ? Size{copy.from.columns.end, copy.from.rows.end} : args.keys(level);
      const Offset first{corner.x >> level, kAlongRows ? corner.y : corner.y >> level};
      const std::int64_t row = args.keys_before(level) + first.y * size.width + first.x;
      levels_[level] = {
          reinterpret_cast<T*>(copy.to.at(batch, row, channel)), size.width,
          level < copy.levels ? Size{size.width - first.x, size.height - first.y} : Size{}};
    }
  }

  /// Writes a pixel of a level and all that it pools, and gives its value.
  template <int kLevel>
  __device__ Real write(int x, int y) const {
    Real value = 0;
    if constexpr (kLevel == 0) {
      value = pixels_[y * kCopiedTile.width + x];
    } else {
      constexpr int kParts = kAlongRows ? 2 : 4;
#pragma unroll
      for (int i = 0; i < kParts; ++i)
        value +=
            write<kLevel - 1>(2 * x + i % 2, kAlongRows ? y : 2 * y + i / 2) * (Real{1} / kParts);
    }
    const Level& level = levels_[kLevel];
    if (level.remaining.contains(x, y))
      level.first[std::int64_t{y * level.width + x} * channels_] = static_cast<T>(value);
    return value;
  }

 private:
  struct Level {
    T* first;
    int width;
    Size remaining;
  };

  const Real* pixels_;
  int channels_;
  Level levels_[kPooledLevels + 1];
};

template <class T, class Real = RealFor<T>>
__global__ void __launch_bounds__(kCopyThreads)
    copy_features_kernel(const __grid_constant__ FeatureCopies copies) {
  constexpr int kChannels = kCopiedChannels<T>;
  constexpr int kPixels = kCopiedTile.width * kCopiedTile.height;
  __shared__ Real tile[kChannels][kPixels + 1];
  const bool has_keys = static_cast<int>(blockIdx.x) < copies.keys.blocks;
  const FeatureCopy& copy = has_keys ? copies.keys : copies.queries;
  TaskIndex task(blockIdx.x - (has_keys ? 0 : copies.keys.blocks));
  const int channel = kChannels * task.next(divide_up(copy.to.channels, kChannels));
  const int x = kCopiedTile.width * task.next(copy.tiles.width);
  const int y = kCopiedTile.height * task.next(copy.tiles.height);
  const Slice from = copy.from.from(task.rest(), channel, y, x);

  // Lanes read along the channels or along the rows, whichever lie side by side.
  const bool is_channels_last = from.sheet_stride == 1;
  for (int line = thread_index(); line < kChannels * kCopiedTile.width; line += 4 * kCopyThreads) {
    T values[4][kSquare];
    const auto place = [&](int turn) {
      const int index = line + turn * kCopyThreads;
      return is_channels_last ? Offset{index / kChannels, index % kChannels}
                              : Offset{index % kCopiedTile.width, index / kCopiedTile.width};
    };
#pragma unroll
    for (int turn = 0; turn < 4; ++turn) {
      const auto [column, sheet] = place(turn);
      const int rows = column < from.columns.end && sheet < from.sheets ? from.rows.end : 0;
      const T* next = from.at<T>(0, sheet, 0, column);
#pragma unroll
      for (int row = 0; row < kSquare; ++row, next = stepped(next, from.row_stride))
        values[turn][row] = row < rows ? load_global(next) : T{};
    }
#pragma unroll
    for (int i = 0; i < 4 * kSquare; ++i) {
      const auto [column, sheet] = place(i / kSquare);
      tile[sheet][i % kSquare * kCopiedTile.width + column] =
          static_cast<Real>(values[i / kSquare][i % kSquare]);
    }
  }
  __syncthreads();

  if (lane_index() >= min(kChannels, copy.to.channels - channel)) return;
  const int left = kSquare * warp_index();
  const auto square = [&](auto along_rows) {
    return SquareCopy<T, decltype(along_rows)::value>(copies.args, copy, task.rest(),
                                                      channel + lane_index(),
                                                      tile[lane_index()] + left, {x + left, y});
  };
  if (copies.args.along_rows) {
    const auto rows = square(std::true_type());
    for (int row = 0; row < kSquare; ++row) rows.template write<kPooledLevels>(0, row);
  } else {
    square(std::false_type()).template write<kPooledLevels>(0, 0);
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

}  // namespace

FeatureRows take_queries(Arena& arena, const LookupArgs& args) {
  return take_rows(arena, args, args.queries().area());
}

FeatureRows take_keys(Arena& arena, const LookupArgs& args) {
  return take_rows(arena, args, args.keys_before(args.levels));
}

void copy_features(const Cuda& cuda, const LookupArgs& args, const FeatureRows& queries,
                   const FeatureRows& keys) {
  with_cuda_float_type(args.b.dtype, [&](auto zero) {
    using T = decltype(zero);
    const auto copy_of = [](const Slice& from, const FeatureRows& to, int levels) {
      const Size tiles = tiles_for({from.columns.end, from.rows.end}, kCopiedTile);
      return FeatureCopy{
          from, to, levels, tiles,
          task_count(tiles.area() * from.layers * divide_up(to.channels, kCopiedChannels<T>))};
    };
    const FeatureCopies copies{args, copy_of(args.a, queries, 1),
                               copy_of(args.b, keys, args.levels)};
    launch(cuda, copy_features_kernel<T>,
           LaunchShape{std::int64_t{copies.queries.blocks} + copies.keys.blocks, kCopyThreads},
           copies);
    for (int level = kPooledLevels + 1; level < args.levels && keys.data != nullptr; ++level) {
      const std::int64_t threads =
          args.batches() * args.keys(level).area() * (keys.channels / kWidest<T>);
      launch(cuda, pool_kernel<T>,
             LaunchShape{divide_up<std::int64_t>(threads, kBlockThreads), kBlockThreads}, args,
             keys, level);
    }
  });
}

}  // namespace costvol::ops
