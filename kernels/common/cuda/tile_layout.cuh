// How tiles lie in shared memory.
#pragma once

#include "kernels/common/cuda/divisor.cuh"
#include "kernels/common/cuda/staging.cuh"

namespace costvol {

/// A tile in shared memory. Pitches count its slots.
struct TileLayout {
  int layers;
  int sheets;
  Size size;
  int row_pitch;
  int sheet_pitch;

  COSTVOL_HOST_DEVICE int slots() const { return layers * sheets * sheet_pitch; }
  COSTVOL_HOST_DEVICE int slot(int layer, int sheet, int y, int x) const {
    return (layer * sheets + sheet) * sheet_pitch + y * row_pitch + x;
  }
};

/// An odd number of 16-byte vectors, so that eight neighbours share no memory bank.
template <class Slot>
COSTVOL_HOST_DEVICE constexpr int skewed_pitch(int slots) {
  return (divide_up(slots, kWidest<Slot>) | 1) * kWidest<Slot>;
}

/// For warps whose threads read neighbouring rows.
template <class Slot>
TileLayout with_skewed_rows(int layers, int sheets, Size size) {
  const int pitch = skewed_pitch<Slot>(size.width);
  return {layers,
          sheets,
          {round_up(size.width, kWidest<Slot>), size.height},
          pitch,
          pitch * size.height};
}

/// For warps whose threads read neighbouring sheets.
template <class Slot>
TileLayout with_skewed_sheets(int layers, int sheets, Size size) {
  const int width = round_up(size.width, kWidest<Slot>);
  return {layers, sheets, {width, size.height}, width, skewed_pitch<Slot>(width * size.height)};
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

}  // namespace costvol
