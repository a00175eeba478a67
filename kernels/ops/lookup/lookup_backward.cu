// The lookup, backward. First the samples' gradient is spread over each query's window. Both
// gradients then gather, so they need no atomics and repeat their bits: a tile of queries sums over
// the keys in its boxes, and a tile of keys over the queries that it finds looking at it.
#include "kernels/ops/lookup/lookup_rows.cuh"
#include "kernels/ops/lookup/lookup_spread.cuh"
#include "kernels/ops/lookup/lookup_unpool.cuh"

namespace costvol::ops {
namespace {

constexpr int kTileChannels = 64;
// A block's tiles have different channels, and share the work of gathering the weights.
constexpr int kMostTiles = 2;
constexpr int kListLength = 512;

// The buffers follow it. Each has two operands for each tile, of which all use the first's weights.
struct alignas(16) GradientShared {
  Offset corners[kTilePixels];
  int queries[kTilePixels];
  Entry entries[kListLength];
};

template <class Tile>
__device__ int first_channel_of(TaskIndex& task, const LookupArgs& args) {
  const int tiles = thread_count() / Tile::kThreads;
  const int block = task.next(divide_up(args.channels(), tiles * kTileChannels));
  return kTileChannels * (tiles * block + thread_index() / Tile::kThreads);
}

template <class Real>
struct Weight {
  __device__ static Weight of(const LookupArgs& args, const Real* windows, const Entry& query,
                              Offset key) {
    const Size size = args.window_size();
    const WindowPlace place = place_in_window(key, query.position, size);
    return {
        indexed(indexed(windows, query.row, size.width * size.height * sizeof(Real)), place.index),
        place.exists};
  }

  const Real* address;
  bool exists;  ///< Otherwise it is 0.
};

// Fills a step's operand from `weight_at(i, k)`. Neighbouring threads take neighbouring k if kDepth
// is along the lines, else neighbouring i.
template <Depth kDepth, class Tile, class WeightAt>
__device__ void gather_weights(typename Tile::Slot* operand, const WeightAt& weight_at) {
  using Slot = typename Tile::Slot;
  using Real = typename Tile::Real;
  constexpr bool kAlong = kDepth == Depth::along_lines;
  constexpr int kLength = kAlong ? Tile::kDepth : kTilePixels;
  constexpr int kLines = Tile::kDepth * kTilePixels / kLength;
  constexpr int kAtOnce = kLines * kLength / (kMostTiles * Tile::kThreads);
  const int minor = threadIdx.x % kLength;
#pragma unroll 1
  for (int first = threadIdx.x / kLength * kAtOnce; first < kLines;
       first += blockDim.x / kLength * kAtOnce) {
    const auto slot_at = [](int line, int element) {
      return kAlong ? Tile::slot(kDepth, line, element) : Tile::slot(kDepth, element, line);
    };
    Slot* const slots = operand + slot_at(first, minor);
    Weight<Real> weights[kAtOnce];
    [[maybe_unused]] Real values[kAtOnce];
#pragma unroll
    for (int turn = 0; turn < kAtOnce; ++turn) {
      weights[turn] = kAlong ? weight_at(first + turn, minor) : weight_at(minor, first + turn);
      if constexpr (sizeof(Slot) == 2)
        values[turn] = weights[turn].exists ? load_global(weights[turn].address) : 0;
    }
#pragma unroll
    for (int turn = 0; turn < kAtOnce; ++turn) {
      if constexpr (sizeof(Slot) == 2) {
        slots[slot_at(turn, 0)] = static_cast<Slot>(values[turn]);
      } else {
        Fetch().granule<sizeof(Slot)>(slots + slot_at(turn, 0),
                                      reinterpret_cast<const char*>(weights[turn].address),
                                      weights[turn].exists);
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
  const int own_slot = threadIdx.x / Tile::kThreads * kBufferSlots<Tile> + Tile::kOperandSlots;
  run_pipeline<kLookupStages<Tile>>(
      divide_up(count, Tile::kDepth), args.a.dtype, reinterpret_cast<Slot*>(&shared + 1),
      blockDim.x / Tile::kThreads * kBufferSlots<Tile>,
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

  if (thread_index() < kTilePixels)
    shared.queries[thread_index()] = tiling.number(tiling.pixel(corner, thread_index()));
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
                  return Weight<Real>::of(args, windows, {shared.queries[i], shared.corners[i]},
                                          key.position);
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
__device__ int list_queries(const Entry* tile, Size window, const KeyBox& keys, Entry* entries) {
  const Entry queries[] = {tile[lane_index()], tile[kWarp + lane_index()]};
  int count = 0;
  for (const Entry& query : queries) {
    const bool meets = !KeyBox::at(query.position, window).within(keys).is_empty();
    const unsigned found = __ballot_sync(kAllLanes, meets);
    if (meets && warp_index() == 0)
      entries[count + __popc(found & ((1U << lane_index()) - 1))] = query;
    count += __popc(found);
  }
  return count;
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
  const Entry* const tiles = memory.entries_of(args, batch, level);
  const KeyBox* const boxes = memory.boxes_of(args, batch, level);
  const Real* const windows = memory.windows_of<Real>(args, batch, level);
  Tile tile;
  // Each turn looks at a warp's worth of boxes, lists one tile's queries, or works off the list.
  int first = candidates.begin - kWarp * shares;
  unsigned hits = 0;
  for (int count = 0; hits != 0 || first + kWarp * shares < candidates.end || count > 0;) {
    const bool has_room = count <= kListLength - kTilePixels;
    if (has_room && hits != 0) {
      count += list_queries(tiles + (first + (__ffs(hits) - 1) * shares) * kTilePixels,
                            args.window_size(), keys, shared.entries + count);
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
      add_entries<Depth::across_lines>(tile, shared, args, memory.queries, batch, channel, count,
                                       [&](int i, const Entry& query) {
                                         return Weight<Real>::of(args, windows, query,
                                                                 tiling.pixel(corner, i));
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

template <class Tile>
void launch_gradients(const Cuda& cuda, const LookupBackwardArgs& backward,
                      const BackwardWorkspace& memory) {
  using Real = typename Tile::Real;
  const LookupArgs& args = backward.forward;
  const std::int64_t batches = args.batches();
  const int query_tiles = Tiling(args, args.queries()).count();
  const auto bytes_with = [](int tiles) -> int {
    return sizeof(GradientShared) +
           kLookupStages<Tile> * tiles * kBufferSlots<Tile> * sizeof(typename Tile::Slot);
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
    const std::int64_t blocks =
        batches * divide_up(args.channels(), kUnpooledChannels) *
        divide_up<std::int64_t>(tiles_for(args.keys(0), unpooled_cell(args)).area(), kBlockThreads);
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
