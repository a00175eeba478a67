// What the lookup's kernels share: tiles of 64 pixels, and the boxes of keys that they look at.
//
// Neighbouring queries mostly look at nearly the same keys. So a tile of queries is multiplied with
// the whole box around their windows, as a dense matrix product, and each query keeps its own part.
#pragma once

#include "kernels/common/cuda/product_tile.cuh"
#include "kernels/common/cuda/stepped.cuh"
#include "kernels/ops/lookup/lookup_features.cuh"

namespace costvol::ops {

inline constexpr int kTilePixels = 64;
/// The windows take shared memory too, and more blocks hide more than further large buffers do.
template <class Tile>
inline constexpr int kLookupStages = std::is_same_v<Tile, SplitTile> ? 2 : Tile::kStages;

/// Splits an image of queries or of keys.
struct Tiling {
  Size image;
  int width_bits;

  COSTVOL_HOST_DEVICE Tiling(const LookupArgs& args, Size image_size)
      : image(image_size), width_bits(args.along_rows ? 6 : 3) {}

  COSTVOL_HOST_DEVICE Size tile() const { return {1 << width_bits, kTilePixels >> width_bits}; }
  COSTVOL_HOST_DEVICE int across() const { return ((image.width - 1) >> width_bits) + 1; }
  COSTVOL_HOST_DEVICE int count() const {
    return across() * divide_up(image.height, tile().height);
  }

  __device__ Offset corner(int index) const {
    return {index % across() * tile().width, index / across() * tile().height};
  }
  __device__ Offset pixel(Offset corner, int i) const {
    return {corner.x + (i & (tile().width - 1)), corner.y + (i >> width_bits)};
  }
  /// In row-major order, or -1 outside the image.
  __device__ int number(Offset pixel) const {
    return image.contains(pixel.x, pixel.y) ? pixel.y * image.width + pixel.x : -1;
  }
};

struct KeyBox {
  Span rows;
  Span columns;

  __device__ static KeyBox at(Offset corner, Size size) {
    return {{corner.y, corner.y + size.height}, {corner.x, corner.x + size.width}};
  }
  __device__ KeyBox within(const KeyBox& other) const {
    return {rows.within(other.rows), columns.within(other.columns)};
  }
  __device__ bool is_empty() const { return rows.length() == 0 || columns.length() == 0; }
  __device__ int area() const { return rows.length() * columns.length(); }
  __device__ Offset key(int index) const {
    return {columns.begin + index % columns.length(), rows.begin + index / columns.length()};
  }
};

struct WindowPlace {
  unsigned index;  ///< In row-major order.
  bool exists;
};

__device__ inline WindowPlace place_in_window(Offset key, Offset corner, Size window) {
  // What lies before the corner wraps to a huge number.
  const unsigned x = key.x - corner.x;
  const unsigned y = key.y - corner.y;
  return {y * window.width + x,
          x < static_cast<unsigned>(window.width) && y < static_cast<unsigned>(window.height)};
}

/// The windows of a tile's queries in one level. Each warp holds them all, two per lane.
class TileWindows {
 public:
  static constexpr Offset kNowhere{-(1 << 29), -(1 << 29)};

  /// `corner_of(i)` is that of the tile's query i.
  template <class CornerOf>
  __device__ TileWindows(const LookupArgs& args, int level, const CornerOf& corner_of)
      : size_(args.window_size()),
        level_(KeyBox::at({0, 0}, args.keys(level))),
        corners_{corner_of(lane_index()), corner_of(kWarp + lane_index())} {}

  template <class Real>
  __device__ static TileWindows of(const LookupArgs& args, int batch, int level,
                                   Offset tile_corner) {
    const Tiling tiling(args, args.queries());
    return {args, level, [&](int i) {
              const Offset query = tiling.pixel(tile_corner, i);
              return tiling.number(query) < 0
                         ? Offset{kNowhere.x, kNowhere.y}
                         : args.window<Real>(batch, level, query.x, query.y).corner;
            }};
  }

  /// A bit for each query whose window has keys.
  __device__ std::uint64_t inside() const {
    return vote(
        [&](Offset corner) { return !KeyBox::at(corner, size_).within(level_).is_empty(); });
  }

  /// Those of `queries` that look near where the first of them does.
  __device__ std::uint64_t near_first(std::uint64_t queries, Size reach) const {
    const int first = __ffsll(queries) - 1;
    const Offset own = first < kWarp ? corners_[0] : corners_[1];
    const Offset anchor{__shfl_sync(kAllLanes, own.x, first), __shfl_sync(kAllLanes, own.y, first)};
    return queries & vote([&](Offset corner) {
             return abs(corner.x - anchor.x) <= reach.width &&
                    abs(corner.y - anchor.y) <= reach.height;
           });
  }

  /// Around the keys of `queries`, which must be inside. It is empty if there are none.
  __device__ KeyBox box_around(std::uint64_t queries) const {
    KeyBox box{{INT32_MAX, 0}, {INT32_MAX, 0}};
    const auto widen = [](Span& span, Span more) {
      span = {min(span.begin, more.begin), max(span.end, more.end)};
    };
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (!has(queries, half)) continue;
      const KeyBox own = KeyBox::at(corners_[half], size_).within(level_);
      widen(box.rows, own.rows);
      widen(box.columns, own.columns);
    }
    const auto over_warp = [](Span span) {
      return Span{static_cast<int>(warp_min(span.begin)), static_cast<int>(warp_max(span.end))};
    };
    return {over_warp(box.rows), over_warp(box.columns)};
  }

  __device__ static bool has(std::uint64_t queries, int half) {
    return (queries >> (half * kWarp + lane_index()) & 1) != 0;
  }

  /// Calls `work(box)` until every query has been served by one box. A motion boundary in the tile
  /// gives two small boxes, not one huge one. `corners`, in shared memory, holds those of the
  /// queries that a box serves, and kNowhere for the others; `work` must synchronise to see them.
  template <class Work>
  __device__ void for_each_box(Size tile, Offset* corners, const Work& work) const {
    constexpr int kSlack = 12;
    for (std::uint64_t waiting = inside(); waiting != 0;) {
      const std::uint64_t served = near_first(waiting, {tile.width + kSlack, tile.height + kSlack});
      waiting &= ~served;
      if (warp_index() == 0) {
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          corners[half * kWarp + lane_index()] =
              has(served, half) ? corners_[half] : Offset{kNowhere.x, kNowhere.y};
        }
      }
      work(box_around(served));
      __syncthreads();
    }
  }

 private:
  template <class Test>
  __device__ std::uint64_t vote(const Test& test) const {
    return __ballot_sync(kAllLanes, test(corners_[0])) |
           std::uint64_t{__ballot_sync(kAllLanes, test(corners_[1]))} << kWarp;
  }

  Size size_;
  KeyBox level_;
  Offset corners_[2];
};

/// A query or a key that a tile's operand has.
struct alignas(16) Entry {
  int row;  ///< In its FeatureRows, or -1.
  Offset position;
  int padding = 0;  ///< An entry moves as one vector, all of which must be defined.

  /// It is in no window, and its own has no key.
  __device__ static Entry none() { return {-1, {1 << 29, 1 << 29}}; }
};

/// Lists the keys of `box` from `first` on, up to `count`, and waits for the block.
__device__ inline void list_keys(const LookupArgs& args, int level, const KeyBox& box, int first,
                                 int count, Entry* entries) {
  const auto first_row = static_cast<int>(args.keys_before(level));
  for (int i = thread_index(); i < count; i += thread_count()) {
    const Offset key = box.key(first + i);
    entries[i] = first + i < box.area()
                     ? Entry{first_row + key.y * args.keys(level).width + key.x, key}
                     : Entry::none();
  }
  __syncthreads();
}

/// Applies `action` to one step of an operand, whose lines are the rows `row_at(i)` of `features`
/// from `channel` on.
template <class Tile, Depth kDepth, class Action, class RowAt>
__device__ void load_features(const Action& action, typename Tile::Slot* operand,
                              const FeatureRows& features, int batch, int channel,
                              const RowAt& row_at) {
  using Slot = typename Tile::Slot;
  constexpr bool kAlong = kDepth == Depth::along_lines;
  constexpr int kGranules = (kAlong ? Tile::kDepth : Tile::kSide) / kWidest<Slot>;
  constexpr int kLines = kAlong ? Tile::kSide : Tile::kDepth;
  const unsigned thread = threadIdx.x % Tile::kThreads;
  const int element = thread % kGranules * kWidest<Slot>;
  const char* const first = features.at(batch, 0, channel + element);
  const int row_bytes = features.channels * features.element_bytes;
  const bool exists = channel + element < features.channels;
  // A thread's lines are neighbours, so their slots lie at constant distances.
  constexpr int kTurns = kLines * kGranules / Tile::kThreads;
  const int first_line = thread / kGranules * kTurns;
  int rows[kTurns];
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) rows[turn] = row_at(first_line + turn);
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    const int line = first_line + turn;
    const int row = rows[turn];
    Slot* const slot =
        operand + (kAlong ? Tile::slot(kDepth, line, element) : Tile::slot(kDepth, element, line));
    const char* const from = indexed(first, row, row_bytes);
    if (Action::kWidens || features.element_bytes < sizeof(Slot)) {
      action.template granule<8>(slot, from, exists && row >= 0);
    } else if constexpr (!Action::kWidens) {
      action.template granule<16>(slot, from, exists && row >= 0);
    }
  }
}

}  // namespace costvol::ops
