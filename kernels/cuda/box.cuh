// Moves a box at the start of a slice to or from a tile in shared memory.
//
// A thread finds one granule's place, and then takes that granule from several planes, which
// spreads the cost of the index arithmetic.
#pragma once

#include "kernels/cuda/staging.cuh"
#include "kernels/lattice.h"

namespace costvol::kernels {

/// Divides by a multiplication. It is exact while the product of the two numbers fits an int.
class SmallDivisor {
 public:
  SmallDivisor() = default;
  explicit SmallDivisor(int value)
      : value_(value), inverse_(divide_up(1U << 31, static_cast<unsigned>(value))) {}

  /// Leaves the quotient in `number`, and gives the remainder.
  __device__ int split(unsigned& number) const {
    const unsigned whole = number;
    number = __umulhi(2 * whole, inverse_);
    return static_cast<int>(whole - number * value_);
  }

 private:
  unsigned value_ = 1;
  unsigned inverse_ = 0;
};

/// A tile in shared memory. Pitches count its slots.
struct TileLayout {
  int layers;
  int planes;
  Size size;
  int row_pitch;
  int plane_pitch;

  COSTVOL_HOST_DEVICE int slots() const { return layers * planes * plane_pitch; }
  __device__ int slot(int layer, int plane, int y, int x) const {
    return (layer * planes + plane) * plane_pitch + y * row_pitch + x;
  }
};

/// An odd number of 16-byte vectors, so that eight neighbours share no memory bank.
template <class Slot>
COSTVOL_HOST_DEVICE constexpr int skewed_pitch(int slots) {
  return (divide_up(slots, kWidest<Slot>) | 1) * kWidest<Slot>;
}

/// For warps whose threads read neighbouring rows.
template <class Slot>
TileLayout with_skewed_rows(int layers, int planes, Size size) {
  const int pitch = skewed_pitch<Slot>(size.width);
  return {layers,
          planes,
          {round_up(size.width, kWidest<Slot>), size.height},
          pitch,
          pitch * size.height};
}

/// For warps whose threads read neighbouring planes.
template <class Slot>
TileLayout with_skewed_planes(int layers, int planes, Size size) {
  const int width = round_up(size.width, kWidest<Slot>);
  return {layers, planes, {width, size.height}, width, skewed_pitch<Slot>(width * size.height)};
}

/// For tiles that start on multiples of `most` columns, in any part.
inline int widest_granule(const Lattice& lattice, const Parts& parts, int most) {
  const auto used = [](int count, std::int64_t stride) { return count > 1 ? stride : 0; };
  return granule_dividing(used(parts.batches, lattice.batch_stride) |
                              used(parts.groups, lattice.group_stride) |
                              used(parts.phases.height, lattice.y.phase_stride) |
                              used(parts.phases.width, lattice.x.phase_stride),
                          widest_granule(lattice.first, most));
}

/// A tile, and how a block's threads share its granules.
struct Box : TileLayout {
  Box() = default;
  Box(const TileLayout& layout, int granule_elements, int threads, bool across_planes = false)
      : TileLayout(layout), granule(granule_elements), planes_first(across_planes) {
    const int places = layers * size.height * (size.width / granule);
    planes_per_item = planes_first ? 1 : divide_up(planes, larger(threads / places, 1));
    items = places * divide_up(planes, planes_per_item);
    by_granules = SmallDivisor(size.width / granule);
    by_rows = SmallDivisor(size.height);
    by_plane_runs = SmallDivisor(divide_up(planes, planes_per_item));
  }

  int granule = 1;
  bool planes_first = false;  ///< Neighbouring threads take neighbouring planes.
  int planes_per_item = 1;
  int items = 0;
  SmallDivisor by_granules;
  SmallDivisor by_rows;
  SmallDivisor by_plane_runs;

  struct Item {
    int layer;
    int plane;
    int y;
    int x;
  };

  __device__ Item item(unsigned index) const {
    int run = planes_first ? by_plane_runs.split(index) : 0;
    const int x = by_granules.split(index) * granule;
    const int y = by_rows.split(index);
    if (!planes_first) run = by_plane_runs.split(index);
    return {static_cast<int>(index), run * planes_per_item, y, x};
  }
};

/// A box that `store_box` can write to `slice`, which allows granules of `granule` elements.
template <class Real>
Box output_box(const TileLayout& layout, const Slice& slice, int granule, int threads) {
  const bool is_channels_last = slice.plane_stride == 1 && slice.column_stride != 1;
  return {layout, granule == kWidest<Real> ? granule : 1, threads, is_channels_last};
}

/// The box has one layer. With a `shear`, each plane starts that many columns after the one before.
/// Two small boxes keep more threads busy if one is loaded `by_last_threads`.
template <class Action, class Slot>
__device__ void load_box(const Action& action, const Box& box, const Slice& slice, Slot* tile,
                         bool by_last_threads = false, int shear = 0) {
  const std::int64_t step =
      (slice.plane_stride + shear * slice.column_stride) * slice.element_bytes;
  const int first_item = by_last_threads ? thread_count() - 1 - thread_index() : thread_index();
  with_granule_bytes<Action, Slot>(box.granule * slice.element_bytes, [&](auto bytes) {
#pragma unroll 1
    for (int index = first_item; index < box.items; index += thread_count()) {
      unsigned rest = index;
      const int x = box.by_granules.split(rest) * box.granule;
      const int y = box.by_rows.split(rest);
      const int plane = static_cast<int>(rest) * box.planes_per_item;
      const int count = min(box.planes_per_item, box.planes - plane);
      const int planes_inside = slice.rows.contains(y) ? slice.planes - plane : 0;
      const char* from = static_cast<const char*>(slice.data) +
                         slice.offset(0, 0, y, x) * slice.element_bytes + plane * step;
      Slot* slot = tile + box.slot(0, plane, y, x);
#pragma unroll 4
      for (int k = 0; k < count; ++k, from += step, slot += box.plane_pitch) {
        const bool is_inside = k < planes_inside && slice.columns.contains(x + (plane + k) * shear);
        action.template granule<decltype(bytes)::value>(slot, 1, from, is_inside);
      }
    }
  });
}

template <class T, int kCount, class Real>
__device__ void store_granules(const Box& box, const Real* tile, Real scale, const Slice& slice) {
#pragma unroll 1
  for (int index = thread_index(); index < box.items; index += thread_count()) {
    const auto [layer, plane, y, x] = box.item(index);
    if (layer >= slice.layers || !slice.rows.contains(y) || !slice.columns.contains(x)) continue;
    const int count = min(box.planes_per_item, min(box.planes, slice.planes) - plane);
    const Real* slot = tile + box.slot(layer, plane, y, x);
    T* to = slice.at<T>(layer, plane, y, x);
#pragma unroll 2
    for (int k = 0; k < count; ++k, slot += box.plane_pitch, to += slice.plane_stride) {
      const auto sums = *reinterpret_cast<const Vector<Real, kCount>*>(slot);
      Vector<T, kCount> result;
#pragma unroll
      for (int i = 0; i < kCount; ++i) result[i] = static_cast<T>(sums[i] * scale);
      *reinterpret_cast<Vector<T, kCount>*>(to) = result;
    }
  }
}

/// Waits for the block's threads to fill the tile, and writes `scale` times its values.
template <class Real>
__device__ void store_box(const Box& box, const Real* tile, double scale, const Slice& slice) {
  __syncthreads();
  with_stored_type<Real>(slice.dtype, [&](auto zero) {
    using T = decltype(zero);
    if (box.granule == 1) {
      store_granules<T, 1>(box, tile, static_cast<Real>(scale), slice);
    } else {
      store_granules<T, kWidest<Real>>(box, tile, static_cast<Real>(scale), slice);
    }
  });
}

}  // namespace costvol::kernels
