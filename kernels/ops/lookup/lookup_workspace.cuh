// What the stages of the lookup's gradient hand to each other.
#pragma once

#include "kernels/ops/lookup/lookup_tile.cuh"

namespace costvol::ops {

/// A coarse level has few tiles of keys, each seen by many queries. So blocks split those queries.
COSTVOL_HOST_DEVICE inline int shares_in(const LookupArgs& args, int level) {
  return args.along_rows ? 1 : 1 << smaller(level, 5);
}

/// For one channel of one image: the key gradients of all shares of the levels before `level`.
COSTVOL_HOST_DEVICE inline std::int64_t key_sums_before(const LookupArgs& args, int level) {
  std::int64_t count = 0;
  for (int finer = 0; finer < level; ++finer) {
    count += shares_in(args, finer) * args.keys(finer).area();
  }
  return count;
}

COSTVOL_HOST_DEVICE inline int key_tasks_in(const LookupArgs& args, int level) {
  return shares_in(args, level) * Tiling(args, args.keys(level)).count();
}

struct BackwardWorkspace {
  BackwardWorkspace(Arena& arena, const LookupBackwardArgs& backward) {
    const LookupArgs& args = backward.forward;
    const std::int64_t images = std::int64_t{args.batches()} * args.levels;
    windows =
        arena.take(args.coords.dtype, images * args.queries().area() * args.window_size().area());
    boxes = arena.take<KeyBox>(images * Tiling(args, args.queries()).count());
    entries = arena.take<Entry>(images * Tiling(args, args.queries()).count() * kTilePixels);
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
  __device__ Entry* entries_of(const LookupArgs& args, int batch, int level) const {
    return entries + (boxes_of(args, batch, level) - boxes) * kTilePixels;
  }
  template <class Real>
  __device__ Real* key_sums_of(const LookupArgs& args, int batch, int channel) const {
    return static_cast<Real*>(key_sums) +
           (std::int64_t{batch} * args.channels() + channel) * key_sums_per_sheet;
  }

  void* windows;
  KeyBox* boxes;   ///< One around all windows of each tile of queries.
  Entry* entries;  ///< The queries, tile by tile.
  FeatureRows keys;
  FeatureRows queries;
  void* key_sums = nullptr;
  std::int64_t key_sums_per_sheet = 0;
};

}  // namespace costvol::ops
