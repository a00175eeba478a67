// Writes a tile of sums from shared memory to the start of a slice, in whole memory sectors
// whatever the threads' own shares were. A thread finds a granule's place, and takes it from
// several sheets.
#pragma once

#include "kernels/common/cuda/tile_layout.cuh"

namespace costvol {

/// Workers scale their sums on the way into the tile. Stored as they are, the sums would be tied to
/// runs of registers, whose banks then clash with those of the operands in every multiply-add.
template <class Real, int kCount>
__device__ Vector<Real, kCount> scaled(Vector<Real, kCount> sums, Real scale) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) sums[i] *= scale;
  return sums;
}

template <class Real>
class TileStore {
 public:
  TileStore() = default;
  /// `like` has the strides of the slices to come, which allow granules of `granule` elements.
  TileStore(const TileLayout& tile, const Slice& like, int granule, int threads)
      : tile_(tile),
        is_channels_last_(like.sheet_stride == 1 && like.column_stride != 1),
        granule_(is_channels_last_ || granule == kWidest<Real> ? kWidest<Real> : 1),
        granules_(tile.size.width / granule_),
        rows_(tile.size.height) {
    // Neighbouring threads take neighbouring channels if those are neighbours in memory.
    sheet_lanes_ = Divisor(is_channels_last_ ? smaller(tile.sheets, kWarp) : 1);
    const int places = sheet_lanes_.value() * granules_.value() * rows_.value() * tile.layers;
    sheet_runs_ =
        Divisor(clamped(threads / places, 1, divide_up(tile.sheets, sheet_lanes_.value())));
    sheet_step_ = sheet_lanes_.value() * sheet_runs_.value();
    items_ = places * sheet_runs_.value();
  }

  __device__ const TileLayout& layout() const { return tile_; }

  /// Waits for the block's threads to fill the tile, and writes it.
  __device__ void write(const Real* tile, const Slice& slice) const {
    __syncthreads();
    with_stored_type<Real>(slice.dtype, [&](auto zero) {
      if (granule_ == 1) return write_as<decltype(zero), 1>(tile, slice);
      write_as<decltype(zero), kWidest<Real>>(tile, slice);
    });
  }

 private:
  template <class T, int kCount>
  __device__ void write_as(const Real* tile, const Slice& slice) const {
    const int sheets = min(tile_.sheets, slice.sheets);
    const int slot_step = sheet_step_ * tile_.sheet_pitch;
    const std::int64_t step = sheet_step_ * slice.sheet_stride;
#pragma unroll 1
    for (int item = thread_index(); item < items_; item += thread_count()) {
      int layer = item;
      int sheet = sheet_lanes_.split(layer);
      const int x = granules_.split(layer) * kCount;
      const int y = rows_.split(layer);
      sheet += sheet_runs_.split(layer) * sheet_lanes_.value();
      const Span inside = slice.columns.from(x).within({0, kCount});
      if (layer >= slice.layers || !slice.rows.contains(y) || inside.length() == 0) continue;
      const Real* slot = tile + tile_.slot(layer, sheet, y, x);
      T* to = slice.at<T>(layer, sheet, y, x);
      const auto write_granule = [&](const Vector<Real, kCount>& sums) {
        *reinterpret_cast<Vector<T, kCount>*>(to) = narrowed<T>(sums);
        to += step;
      };
      const auto read_granule = [&](int turn) {
        return *reinterpret_cast<const Vector<Real, kCount>*>(slot + turn * slot_step);
      };
#pragma unroll 1
      for (; kCount > 1 && is_channels_last_ && sheet < sheets;
           sheet += sheet_step_, slot += slot_step, to += step) {
        const Vector<T, kCount> pixels = narrowed<T>(read_granule(0));
#pragma unroll
        for (int i = 0; i < kCount; ++i) {
          if (inside.contains(i)) to[i * slice.column_stride] = pixels[i];
        }
      }
#pragma unroll 1
      for (; sheet + 2 * sheet_step_ < sheets; sheet += 3 * sheet_step_, slot += 3 * slot_step) {
        const Vector<Real, kCount> three[] = {read_granule(0), read_granule(1), read_granule(2)};
        for (const auto& sums : three) write_granule(sums);
      }
#pragma unroll 1
      for (; sheet < sheets; sheet += sheet_step_, slot += slot_step) {
        write_granule(read_granule(0));
      }
    }
  }

  template <class T, int kCount>
  __device__ static Vector<T, kCount> narrowed(const Vector<Real, kCount>& sums) {
    Vector<T, kCount> result;
    if constexpr (sizeof(T) == 2 && kCount > 1) {
      // One instruction converts a pair.
#pragma unroll
      for (int i = 0; i < kCount; i += 2) {
        const float2 pair{sums[i], sums[i + 1]};
        if constexpr (std::is_same_v<T, __half>) {
          reinterpret_cast<__half2&>(result[i]) = __float22half2_rn(pair);
        } else {
          reinterpret_cast<__nv_bfloat162&>(result[i]) = __floats2bfloat162_rn(pair.x, pair.y);
        }
      }
    } else {
#pragma unroll
      for (int i = 0; i < kCount; ++i) result[i] = static_cast<T>(sums[i]);
    }
    return result;
  }

  TileLayout tile_{};
  bool is_channels_last_ = false;
  int granule_ = 1;
  Divisor granules_;
  Divisor rows_;
  Divisor sheet_lanes_;
  Divisor sheet_runs_;
  int sheet_step_ = 1;
  int items_ = 0;
};

}  // namespace costvol
