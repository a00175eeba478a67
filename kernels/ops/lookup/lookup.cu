// The lookup, forward. A block takes a tile of queries in one level. It collects each query's
// window of products, and then interpolates.
#include "kernels/ops/lookup/lookup_rows.cuh"
#include "kernels/ops/lookup/lookup_tile.cuh"

namespace costvol::ops {
namespace {

// Larger windows go to global memory.
constexpr int kMostSharedWindowBytes = 32 << 10;

// Odd, so that neighbouring queries use different memory banks.
COSTVOL_HOST_DEVICE int window_pitch(const LookupArgs& args) {
  return static_cast<int>(args.window_size().area()) | 1;
}

struct Workspace {
  Workspace(Arena& arena, const LookupArgs& args)
      : queries(take_queries(arena, args)),
        keys(take_keys(arena, args)),
        blocks(std::int64_t{args.batches()} * args.levels * Tiling(args, args.queries()).count()) {
    const std::int64_t bytes =
        std::int64_t{kTilePixels} * window_pitch(args) * size_of(args.coords.dtype);
    if (bytes <= (args.a.dtype == DType::float64 ? 0 : kMostSharedWindowBytes)) {
      shared_window_bytes = static_cast<int>(bytes);
    } else {
      windows = arena.take<std::byte>(blocks * bytes);
    }
  }

  FeatureRows queries;
  FeatureRows keys;
  std::int64_t blocks;
  int shared_window_bytes = 0;
  void* windows = nullptr;
};

template <class Tile>
struct alignas(16) Shared {
  typename Tile::Slot buffers[kLookupStages<Tile> * kBufferSlots<Tile>];
  Offset corners[kTilePixels];
  int queries[kTilePixels];
  Entry keys[kTilePixels];
};

template <class Tile>
__device__ void keep_windows(const Tile& tile, const LookupArgs& args,
                             const Entry* __restrict__ keys, const Offset* __restrict__ corners,
                             typename Tile::Real* __restrict__ windows) {
  for_each_sum(tile, [&](int i, int j, auto product) {
    const WindowPlace place = place_in_window(keys[j].position, corners[i], args.window_size());
    if (place.exists) *indexed(windows, i * window_pitch(args) + place.index) = product;
  });
}

template <class Real>
__device__ void interpolate_tile(const LookupArgs& args, int batch, int level, Offset corner,
                                 const Real* windows) {
  const Tiling tiling(args, args.queries());
  const int i = thread_index() % kTilePixels;
  const Offset query = tiling.pixel(corner, i);
  if (tiling.number(query) < 0) return;
  const Window<Real> window = args.window<Real>(batch, level, query.x, query.y);
  with_stored_type<Real>(args.samples.dtype, [&](auto zero) {
    using T = decltype(zero);
    for (int x = thread_index() / kTilePixels; x < args.samples_size().width;
         x += thread_count() / kTilePixels) {
      T* to = args.samples.at<T>(batch, args.sample_sheet(level, x, 0), query.y, query.x);
      for (int y = 0; y < args.samples_size().height; ++y, to += args.samples.sheet_stride) {
        *to = static_cast<T>(args.interpolate(window, windows + i * window_pitch(args), x, y) *
                             static_cast<Real>(args.scale));
      }
    }
  });
}

template <class Tile>
__global__ void __launch_bounds__(Tile::kThreads)
    lookup_kernel(const __grid_constant__ LookupArgs args,
                  const __grid_constant__ Workspace memory) {
  using Real = typename Tile::Real;
  constexpr Depth kAlong = Depth::along_lines;
  Shared<Tile>& shared = *shared_memory<Shared<Tile>>();
  const Tiling tiling(args, args.queries());
  TaskIndex task(blockIdx.x);
  const int level = task.next(args.levels);
  const Offset corner = tiling.corner(task.next(tiling.count()));
  const int batch = task.rest();

  const int pitch = window_pitch(args);
  Real* const windows =
      memory.windows != nullptr
          ? static_cast<Real*>(memory.windows) + std::int64_t{blockIdx.x} * kTilePixels * pitch
          : reinterpret_cast<Real*>(&shared + 1);
  for (int i = thread_index(); i < kTilePixels * pitch; i += Tile::kThreads) windows[i] = 0;
  if (thread_index() < kTilePixels) {
    shared.queries[thread_index()] = tiling.number(tiling.pixel(corner, thread_index()));
  }

  TileWindows::of<Real>(args, batch, level, corner)
      .for_each_box(tiling.tile(), shared.corners, [&](const KeyBox& box) {
        for (int first = 0; first < box.area(); first += kTilePixels) {
          if (first > 0) __syncthreads();
          list_keys(args, level, box, first, kTilePixels, shared.keys);
          Tile tile;
          run_pipeline<kLookupStages<Tile>>(
              divide_up(args.channels(), Tile::kDepth), args.a.dtype, shared.buffers,
              kBufferSlots<Tile>,
              [&](const auto& action, int step, auto* buffer) {
                const int channel = step * Tile::kDepth;
                load_features<Tile, kAlong>(action, buffer, memory.queries, batch, channel,
                                            [&](int i) { return shared.queries[i]; });
                load_features<Tile, kAlong>(action, buffer + Tile::kOperandSlots, memory.keys,
                                            batch, channel,
                                            [&](int j) { return shared.keys[j].row; });
              },
              [&](int /*step*/, const auto* buffer) {
                tile.template add<kAlong, kAlong>(buffer, buffer + Tile::kOperandSlots,
                                                  {box.area() - first, kTilePixels});
              });
          keep_windows(tile, args, shared.keys, shared.corners, windows);
        }
      });
  __syncthreads();
  interpolate_tile(args, batch, level, corner, windows);
}

}  // namespace

std::int64_t lookup_scratch_bytes(const Cuda& cuda, const LookupArgs& args) {
  if (suits_whole_rows(args)) return whole_rows_bytes(cuda, {args, {}, {}});
  return bytes_for<Workspace>(args);
}

void lookup(const Cuda& cuda, const LookupArgs& args, Scratch scratch) {
  if (suits_whole_rows(args)) return lookup_in_whole_rows(cuda, {args, {}, {}}, scratch);
  Arena arena(scratch.data);
  const Workspace memory(arena, args);
  copy_features(cuda, args, memory.queries, memory.keys);
  with_product_tile<kTilePixels>(args.a.dtype, [&](auto kind) {
    using Tile = typename decltype(kind)::Type;
    const int bytes = static_cast<int>(sizeof(Shared<Tile>)) + memory.shared_window_bytes;
    launch(cuda, lookup_kernel<Tile>, LaunchShape{memory.blocks, Tile::kThreads, bytes}, args,
           memory);
  });
}

}  // namespace costvol::ops
