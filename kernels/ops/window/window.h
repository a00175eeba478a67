// Window partition and merge, and the attention mask. The rolled map is the padded map after its
// shift: windows are its tiles.
#pragma once

#include "core/backend.h"
#include "kernels/common/slice.h"

namespace costvol::ops {

inline constexpr float kMaskedLogit = -100;

struct WindowAxis {
  int size;    ///< Of the map, without padding.
  int window;  ///< Its side.
  int count;   ///< Of windows.
  int shift;   ///< From 0 up to the padded size.

  COSTVOL_HOST_DEVICE int padded() const { return count * window; }
  /// Whether a position of the rolled map has come round the end.
  COSTVOL_HOST_DEVICE bool is_past_seam(int rolled) const { return rolled + shift >= padded(); }
  /// Its place in the map. From `size` on, that is padding.
  COSTVOL_HOST_DEVICE int source(int rolled) const {
    return rolled + shift - (is_past_seam(rolled) ? padded() : 0);
  }
};

struct WindowGrid {
  WindowAxis x;
  WindowAxis y;

  /// Query and key are positions in the rolled map.
  COSTVOL_HOST_DEVICE bool may_attend(Offset query, Offset key) const {
    return x.source(key.x) < x.size && y.source(key.y) < y.size &&
           x.is_past_seam(query.x) == x.is_past_seam(key.x) &&
           y.is_past_seam(query.y) == y.is_past_seam(key.y);
  }
};

/// The axes of both slices are images or windows, rows, columns, and channels.
struct WindowArgs {
  WindowGrid grid;
  Slice map;
  Slice windows;
  bool merges;  ///< Otherwise it partitions.

  COSTVOL_HOST_DEVICE int channels() const { return map.columns.end; }
};

void move_windows(const Cpu& cpu, const WindowArgs& args);
void move_windows(const Cuda& cuda, const WindowArgs& args);

/// The sheets, rows and columns of `mask` are windows, queries and keys.
void window_mask(const Cpu& cpu, const WindowGrid& grid, const Slice& mask);
void window_mask(const Cuda& cuda, const WindowGrid& grid, const Slice& mask);

}  // namespace costvol::ops
