// The lookup, backward. First the samples' gradient is spread over each query's window. Both
// gradients then gather, so they need no atomics and repeat their bits: a tile of queries sums over
// the keys in its boxes, and a tile of keys over the queries that it finds looking at it.
#include "kernels/common/cuda/stepped.cuh"
#include "kernels/ops/lookup/lookup_rows.cuh"
#include "kernels/ops/lookup/lookup_tile.cuh"

namespace costvol::ops {
namespace {

constexpr int kTileChannels = 64;
// A block's tiles have different channels, and share the work of gathering the weights.
constexpr int kMostTiles = 2;
constexpr int kListLength = 512;

// A coarse level has few tiles of keys, each seen by many queries. So blocks split those queries.
COSTVOL_HOST_DEVICE int shares_in(const LookupArgs& args, int level) {
  return args.along_rows ? 1 : 1 << smaller(level, 5);
}

// For one channel of one image: the key gradients of all shares of the levels before `level`.
COSTVOL_HOST_DEVICE std::int64_t key_sums_before(const LookupArgs& args, int level) {
  std::int64_t count = 0;
  for (int finer = 0; finer < level; ++finer) {
    count += shares_in(args, finer) * args.keys(finer).area();
  }
  return count;
}

COSTVOL_HOST_DEVICE int key_tasks_in(const LookupArgs& args, int level) {
  return shares_in(args, level) * Tiling(args, args.keys(level)).count();
}

struct BackwardWorkspace {
  BackwardWorkspace(Arena& arena, const LookupBackwardArgs& backward) {
    const LookupArgs& args = backward.forward;
    const std::int64_t images = std::int64_t{args.batches()} * args.levels;
    windows =
        arena.take(args.coords.dtype, images * args.queries().area() * args.window_size().area());
    boxes = arena.take<KeyBox>(images * Tiling(args, args.queries()).count());
    if (backward.grad_a.data != nullptr) keys = take_keys(arena, args);
    if (backward.grad_b.data == nullptr) return;
    queries = take_queries(arena, args);
    key_sums_per_sheet = key_sums_before(args, args.levels);
    key_sums = arena.take(args.coords.dtype, key_sums_per_sheet * args.channels() * args.batches());
  }

  template <class Real>
  __device__ Real* windows_of(const LookupArgs& args, int batch, int level) const {
    return static_cast<Real*>(windows) + (std::int64_t{batch} * args.levels + level) *
                                             args.queries().area() * args.window_size().area();
  }
  __device__ KeyBox* boxes_of(const LookupArgs& args, int batch, int level) const {
    return boxes +
           (std::int64_t{batch} * args.levels + level) * Tiling(args, args.queries()).count();
  }
  template <class Real>
  __device__ Real* key_sums_of(const LookupArgs& args, int batch, int channel) const {
    return static_cast<Real*>(key_sums) +
           (std::int64_t{batch} * args.channels() + channel) * key_sums_per_sheet;
  }

  void* windows;
  KeyBox* boxes;  ///< One around all windows of each tile of queries.
  FeatureRows keys;
  FeatureRows queries;
  void* key_sums = nullptr;
  std::int64_t key_sums_per_sheet = 0;
};

// The buffers follow it. Each has the weights, and then the features of each tile.
struct alignas(16) GradientShared {
  Offset corners[kTilePixels];
  Entry entries[kListLength];
};

template <class Tile>
COSTVOL_HOST_DEVICE int buffer_slots(int tiles) {
  return (1 + tiles) * Tile::kOperandSlots;
}

template <class Tile>
__device__ int first_channel_of(TaskIndex& task, const LookupArgs& args) {
  const int tiles = thread_count() / Tile::kThreads;
  const int block = task.next(divide_up(args.channels(), tiles * kTileChannels));
  return kTileChannels * (tiles * block + thread_index() / Tile::kThreads);
}

template <class Real>
__global__ void __launch_bounds__(kBlockThreads)
    spread_kernel(const __grid_constant__ LookupArgs args,
                  const __grid_constant__ BackwardWorkspace memory) {
  const Tiling tiling(args, args.queries());
  TaskIndex task(blockIdx.x);
  const int tile = task.next(tiling.count());
  const int level = task.next(args.levels);
  const int batch = task.rest();
  if (warp_index() == 0) {
    const auto windows = TileWindows::of<Real>(args, batch, level, tiling.corner(tile));
    const KeyBox box = windows.box_around(windows.inside());
    if (lane_index() == 0) memory.boxes_of(args, batch, level)[tile] = box;
  }

  // Reads run along the queries and writes along a window, so a warp has some of each.
  constexpr int kThreadsPerQuery = kBlockThreads / kTilePixels;
  const Offset query = tiling.pixel(tiling.corner(tile), thread_index() / kThreadsPerQuery);
  if (tiling.number(query) < 0) return;
  const Window<Real> window = args.window<Real>(batch, level, query.x, query.y);
  const Size size = args.window_size();
  Real* const to = memory.windows_of<Real>(args, batch, level) + tiling.number(query) * size.area();
  with_stored_type<Real>(args.samples.dtype, [&](auto zero) {
    using T = decltype(zero);
    const T* const first =
        args.samples.at<T>(batch, args.sample_sheet(level, 0, 0), query.y, query.x);
    const auto gradient = [&](int x, int y) {
      return static_cast<Real>(
          load_global(first + args.sample_sheet(0, x, y) * args.samples.sheet_stride));
    };
#pragma unroll 2
    for (int place = thread_index() % kThreadsPerQuery; place < size.area();
         place += kThreadsPerQuery) {
      to[place] = args.spread(window, gradient, place % size.width, place / size.width);
    }
  });
}

// Fills a step's weights from `weight_at(i, k)`, which is null for a zero. Neighbouring threads
// take neighbouring k if kDepth is along the lines, else neighbouring i.
template <Depth kDepth, class Tile, class WeightAt>
__device__ void gather_weights(typename Tile::Slot* operand, const WeightAt& weight_at) {
  using Slot = typename Tile::Slot;
  using Real = typename Tile::Real;
  constexpr bool kAlong = kDepth == Depth::along_lines;
  constexpr int kLength = kAlong ? Tile::kDepth : kTilePixels;
  constexpr int kLines = Tile::kDepth * kTilePixels / kLength;
  constexpr int kAtOnce = kLines * kLength / (kMostTiles * Tile::kThreads);
  const int minor = thread_index() % kLength;
  for (int first = thread_index() / kLength * kAtOnce; first < kLines;
       first += thread_count() / kLength * kAtOnce) {
    const auto place = [&](int turn) {
      return kAlong ? Offset{minor, first + turn} : Offset{first + turn, minor};
    };
    const Real* from[kAtOnce];
    [[maybe_unused]] Real weights[kAtOnce];
#pragma unroll
    for (int turn = 0; turn < kAtOnce; ++turn) {
      from[turn] = weight_at(place(turn).y, place(turn).x);
      if constexpr (sizeof(Slot) == 2)
        weights[turn] = from[turn] == nullptr ? 0 : load_global(from[turn]);
    }
#pragma unroll
    for (int turn = 0; turn < kAtOnce; ++turn) {
      Slot* const slot = operand + Tile::slot(kDepth, place(turn).y, place(turn).x);
      if constexpr (sizeof(Slot) == 2) {
        *slot = static_cast<Slot>(weights[turn]);
      } else {
        Fetch().granule<sizeof(Slot)>(slot, reinterpret_cast<const char*>(from[turn]),
                                      from[turn] != nullptr);
      }
    }
  }
}

// Adds, for the first `count` entries, `weight_at(i, entry)` times the entry's features to row i.
// Empty entries must fill the last step.
template <Depth kDepth, class Tile, class WeightAt>
__device__ void add_entries(Tile& tile, GradientShared& shared, const LookupArgs& args,
                            const FeatureRows& features, int batch, int channel, int count,
                            const WeightAt& weight_at) {
  using Slot = typename Tile::Slot;
  const int own_slot = buffer_slots<Tile>(thread_index() / Tile::kThreads);
  run_pipeline<Tile::kStages>(
      divide_up(count, Tile::kDepth), args.a.dtype, reinterpret_cast<Slot*>(&shared + 1),
      buffer_slots<Tile>(thread_count() / Tile::kThreads),
      [&](const auto& action, int step, Slot* buffer) {
        const Entry* const entries = shared.entries + step * Tile::kDepth;
        load_features<Tile, Depth::across_lines>(action, buffer + own_slot, features, batch,
                                                 channel, [&](int k) { return entries[k].row; });
        if (action.kWidens) return;
        gather_weights<kDepth, Tile>(buffer,
                                     [&](int i, int k) { return weight_at(i, entries[k]); });
      },
      [&](int /*step*/, const Slot* buffer) {
        tile.template add<kDepth, Depth::across_lines>(buffer, buffer + own_slot,
                                                       {args.channels() - channel, kTilePixels});
      });
}

template <class Real>
__device__ const Real* window_weight(const LookupArgs& args, const Real* windows, int query,
                                     Offset corner, Offset key) {
  const Size size = args.window_size();
  const int place = place_in_window(key, corner, size);
  return place < 0 ? nullptr : windows + place + std::int64_t{query} * (size.width * size.height);
}

template <class Tile>
__global__ void __launch_bounds__(kMostTiles* Tile::kThreads,
                                  sizeof(typename Tile::Real) == 4 ? 2 : 1)
    query_gradient_kernel(const __grid_constant__ LookupArgs args,
                          const __grid_constant__ BackwardWorkspace memory,
                          const __grid_constant__ Slice grad_a) {
  using Real = typename Tile::Real;
  GradientShared& shared = *shared_memory<GradientShared>();
  const Tiling tiling(args, args.queries());
  TaskIndex task(blockIdx.x);
  const int channel = first_channel_of<Tile>(task, args);
  const Offset corner = tiling.corner(task.next(tiling.count()));
  const int batch = task.rest();

  Tile tile;
  for (int level = 0; level < args.levels; ++level) {
    const Real* const windows = memory.windows_of<Real>(args, batch, level);
    TileWindows::of<Real>(args, batch, level, corner)
        .for_each_box(tiling.tile(), shared.corners, [&](const KeyBox& box) {
          for (int first = 0; first < box.area(); first += kListLength) {
            const int count = min(box.area() - first, kListLength);
            list_keys(args, level, box, first, round_up(count, Tile::kDepth), shared.entries);
            add_entries<Depth::along_lines>(
                tile, shared, args, memory.keys, batch, channel, count,
                [&](int i, const Entry& key) {
                  const Offset query = tiling.pixel(corner, i);
                  return window_weight(args, windows, query.y * tiling.image.width + query.x,
                                       shared.corners[i], key.position);
                });
          }
        });
  }

  with_stored_type<Real>(grad_a.dtype, [&](auto zero) {
    using T = decltype(zero);
    for_each_sum(tile, [&](int i, int j, Real sum) {
      const Offset query = tiling.pixel(corner, i);
      if (tiling.number(query) < 0 || channel + j >= args.channels()) return;
      *grad_a.at<T>(batch, channel + j, query.y, query.x) =
          static_cast<T>(sum * static_cast<Real>(args.scale));
    });
  });
}

// Appends the queries of a tile whose windows meet `keys`. Every warp counts them, and one writes.
template <class Real>
__device__ int list_queries(const LookupArgs& args, int batch, int level, int tile,
                            const KeyBox& keys, Entry* entries) {
  const Tiling tiling(args, args.queries());
  const Offset corner = tiling.corner(tile);
  const auto windows = TileWindows::of<Real>(args, batch, level, corner);
  const std::uint64_t found = windows.meeting(keys);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int i = half * kWarp + lane_index();
    if (warp_index() > 0 || !TileWindows::has(found, half)) continue;
    entries[__popcll(found & ((std::uint64_t{1} << i) - 1))] = {
        tiling.number(tiling.pixel(corner, i)), windows.corner(half)};
  }
  return __popcll(found);
}

template <class Tile>
__global__ void __launch_bounds__(kMostTiles* Tile::kThreads,
                                  sizeof(typename Tile::Real) == 4 ? 2 : 1)
    key_gradient_kernel(const __grid_constant__ LookupArgs args,
                        const __grid_constant__ BackwardWorkspace memory, int tasks_per_image) {
  using Real = typename Tile::Real;
  GradientShared& shared = *shared_memory<GradientShared>();
  TaskIndex task(blockIdx.x);
  const int channel = first_channel_of<Tile>(task, args);
  int index = task.next(tasks_per_image);
  const int batch = task.rest();
  int level = args.levels - 1;  // The longest tasks start first.
  for (; index >= key_tasks_in(args, level); --level) index -= key_tasks_in(args, level);
  const int shares = shares_in(args, level);
  const int share = index % shares;
  const Tiling tiling(args, args.keys(level));
  const Offset corner = tiling.corner(index / shares);
  const KeyBox keys = KeyBox::at(corner, tiling.tile()).within(KeyBox::at({0, 0}, tiling.image));

  const Tiling queries(args, args.queries());
  const Span candidates = args.along_rows
                              ? Span{corner.y * queries.across(), (corner.y + 1) * queries.across()}
                              : Span{share, queries.count()};
  const KeyBox* const boxes = memory.boxes_of(args, batch, level);
  const Real* const windows = memory.windows_of<Real>(args, batch, level);
  Tile tile;
  // Each turn looks at a warp's worth of boxes, lists one tile's queries, or works off the list.
  int first = candidates.begin - kWarp * shares;
  unsigned hits = 0;
  for (int count = 0; hits != 0 || first + kWarp * shares < candidates.end || count > 0;) {
    const bool has_room = count <= kListLength - kTilePixels;
    if (has_room && hits != 0) {
      count += list_queries<Real>(args, batch, level, first + (__ffs(hits) - 1) * shares, keys,
                                  shared.entries + count);
      hits &= hits - 1;  // Clears the lowest set bit, which `__ffs` has just found.
    } else if (has_room && first + kWarp * shares < candidates.end) {
      first += kWarp * shares;
      const int candidate = first + lane_index() * shares;
      hits = __ballot_sync(kAllLanes,
                           candidate < candidates.end && !boxes[candidate].within(keys).is_empty());
    } else {
      if (const int i = count + thread_index(); i < round_up(count, Tile::kDepth))
        shared.entries[i] = Entry::none();
      __syncthreads();
      add_entries<Depth::across_lines>(
          tile, shared, args, memory.queries, batch, channel, count,
          [&](int i, const Entry& query) {
            return window_weight(args, windows, query.row, query.position, tiling.pixel(corner, i));
          });
      count = 0;
    }
  }

  Real* const sums = memory.key_sums_of<Real>(args, batch, channel) + key_sums_before(args, level) +
                     share * tiling.image.area();
  for_each_sum(tile, [&](int i, int j, Real sum) {
    const int key = tiling.number(tiling.pixel(corner, i));
    if (key >= 0 && channel + j < args.channels()) sums[j * memory.key_sums_per_sheet + key] = sum;
  });
}

// A thread per pixel of `b` and run of channels adds the shares of the keys that pool it.
constexpr int kUnpooledChannels = 8;

template <class Real>
__global__ void unpool_kernel(const __grid_constant__ LookupArgs args,
                              const __grid_constant__ BackwardWorkspace memory,
                              const __grid_constant__ Slice grad_b) {
  const Size size = args.keys(0);
  TaskIndex task(blockIdx.x);
  const int pixel = kBlockThreads * task.next(divide_up(size.width * size.height, kBlockThreads)) +
                    thread_index();
  const int channel = kUnpooledChannels * task.next(divide_up(args.channels(), kUnpooledChannels));
  const int batch = task.rest();
  const int x = pixel % size.width;
  const int y = pixel / size.width;
  if (y >= size.height) return;

  Real totals[kUnpooledChannels] = {};
  const Real* sums = memory.key_sums_of<Real>(args, batch, channel);
  auto weight = static_cast<Real>(args.scale);
  for (int level = 0; level < args.levels; ++level, weight *= args.pooling_weight()) {
    const int key =
        Tiling(args, args.keys(level)).number({x >> level, args.along_rows ? y : y >> level});
    if (key < 0) break;
    for (int share = 0; share < shares_in(args, level); ++share, sums += args.keys(level).area()) {
#pragma unroll
      for (int c = 0; c < kUnpooledChannels; ++c) {
        if (channel + c < args.channels()) {
          totals[c] += weight * sums[c * memory.key_sums_per_sheet + key];
        }
      }
    }
  }
  with_stored_type<Real>(grad_b.dtype, [&](auto zero) {
    using T = decltype(zero);
#pragma unroll
    for (int c = 0; c < kUnpooledChannels; ++c) {
      if (channel + c < args.channels()) {
        *grad_b.at<T>(batch, channel + c, y, x) = static_cast<T>(totals[c]);
      }
    }
  });
}

template <class Tile>
void launch_gradients(const Cuda& cuda, const LookupBackwardArgs& backward,
                      const BackwardWorkspace& memory) {
  using Real = typename Tile::Real;
  const LookupArgs& args = backward.forward;
  const std::int64_t batches = args.batches();
  const int query_tiles = Tiling(args, args.queries()).count();
  const auto bytes_with = [](int tiles) -> int {
    return sizeof(GradientShared) +
           Tile::kStages * buffer_slots<Tile>(tiles) * sizeof(typename Tile::Slot);
  };
  const bool shares_weights =
      args.channels() > kTileChannels && bytes_with(kMostTiles) <= gpu::capacity().shared_bytes;
  const int tiles = shares_weights ? kMostTiles : 1;
  const auto per_channel_tile = [&](int tasks) {
    return LaunchShape{batches * tasks * divide_up(args.channels(), tiles * kTileChannels),
                       tiles * Tile::kThreads, bytes_with(tiles)};
  };
  launch(cuda, spread_kernel<Real>, LaunchShape{batches * args.levels * query_tiles, kBlockThreads},
         args, memory);
  copy_features(cuda, args, memory.queries, memory.keys);
  if (backward.grad_a.data != nullptr) {
    launch(cuda, query_gradient_kernel<Tile>, per_channel_tile(query_tiles), args, memory,
           backward.grad_a);
  }
  if (backward.grad_b.data != nullptr) {
    int tasks = 0;
    for (int level = 0; level < args.levels; ++level) tasks += key_tasks_in(args, level);
    launch(cuda, key_gradient_kernel<Tile>, per_channel_tile(tasks), args, memory, tasks);
    const std::int64_t blocks = batches * divide_up(args.channels(), kUnpooledChannels) *
                                divide_up<std::int64_t>(args.keys(0).area(), kBlockThreads);
    launch(cuda, unpool_kernel<Real>, LaunchShape{blocks, kBlockThreads}, args, memory,
           backward.grad_b);
  }
}

}  // namespace

std::int64_t lookup_backward_scratch_bytes(const Cuda& cuda, const LookupBackwardArgs& args) {
  if (suits_whole_rows(args.forward)) return whole_rows_bytes(cuda, args);
  return bytes_for<BackwardWorkspace>(args);
}

void lookup_backward(const Cuda& cuda, const LookupBackwardArgs& args, Scratch scratch) {
  if (suits_whole_rows(args.forward)) return lookup_in_whole_rows(cuda, args, scratch);
  Arena arena(scratch.data);
  const BackwardWorkspace memory(arena, args);
  with_product_tile<kTilePixels>(args.forward.a.dtype, [&](auto kind) {
    launch_gradients<typename decltype(kind)::Type>(cuda, args, memory);
  });
}

}  // namespace costvol::ops
