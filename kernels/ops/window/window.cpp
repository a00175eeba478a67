// A window's row is one run of bytes on both sides, unless the seam or the padding cuts it. Tasks
// take whole rows of windows, and read them in the order of memory, which the prefetcher follows.
// The scattered writes of a large tensor bypass the cache, so they wait for no reads.
#include "kernels/ops/window/window.h"

#include <algorithm>
#include <cstring>

#include "kernels/common/cpu/uncached_copy.h"

namespace costvol::ops {
namespace {

// A smaller result is likely to be in the cache still when it is used.
constexpr std::int64_t kLeastUncachedBytes = 16 << 20;

// Neighbouring pixels of one row.
struct PixelRow {
  std::byte* data;
  std::int64_t pixel_stride;
  std::int64_t channel_stride;

  PixelRow(const Slice& slice, int layer, int y, int x)
      : data(static_cast<std::byte*>(slice.data) +
             slice.offset(layer, y, x, 0) * slice.element_bytes),
        pixel_stride(slice.row_stride),
        channel_stride(slice.column_stride) {}
};

class Mover {
 public:
  explicit Mover(const WindowArgs& args)
      : args_(args),
        grid_(args.grid),
        streams_(args.windows.layers * std::int64_t{grid_.x.window} * grid_.y.window *
                     args.channels() * args.map.element_bytes >=
                 kLeastUncachedBytes) {}

  void move_row_of_windows(int number) const {
    if (!args_.merges) {
      for (int i = 0; i < grid_.y.window; ++i) {
        for (int u = 0; u < grid_.x.count; ++u) move_row(number, u, i);
      }
    } else {
      for (int u = 0; u < grid_.x.count; ++u) {
        for (int i = 0; i < grid_.y.window; ++i) move_row(number, u, i);
      }
    }
    if (streams_) finish_uncached_copies();
  }

 private:
  // Row i of window u.
  void move_row(int number, int u, int i) const {
    const int y = grid_.y.source(number % grid_.y.count * grid_.y.window + i);
    for (int j = 0; j < grid_.x.window;) {
      const int x = grid_.x.source(u * grid_.x.window + j);
      const int count =
          std::min(grid_.x.window - j, (x < grid_.x.size ? grid_.x.size : grid_.x.padded()) - x);
      const PixelRow in_window(args_.windows, number * grid_.x.count + u, i, j);
      if (x < grid_.x.size && y < grid_.y.size) {
        const PixelRow in_map(args_.map, number / grid_.y.count, y, x);
        args_.merges ? copy(&in_window, in_map, count) : copy(&in_map, in_window, count);
      } else if (!args_.merges) {
        copy(nullptr, in_window, count);
      }
      j += count;
    }
  }

  // Null `from` gives zeros.
  void copy(const PixelRow* from, const PixelRow& to, int count) const {
    const int channels = args_.channels();
    const int bytes = args_.map.element_bytes;
    if (from == nullptr || to.channel_stride != 1 || from->channel_stride != 1) {
      return with_word_type(args_.map.dtype, [&]<class T>(T zero) {
        for (int x = 0; x < count; ++x) {
          for (int c = 0; c < channels; ++c) {
            const auto at = [&](const PixelRow& side) {
              return side.data +
                     (x * side.pixel_stride + c * side.channel_stride) * std::int64_t{sizeof(T)};
            };
            std::memcpy(at(to), from != nullptr ? static_cast<const void*>(at(*from)) : &zero,
                        sizeof(T));
          }
        }
      });
    }
    const int joined = to.pixel_stride == channels && from->pixel_stride == channels ? count : 1;
    for (int x = 0; x < count; x += joined) {
      (streams_ ? uncached_copy : std::memcpy)(to.data + x * to.pixel_stride * bytes,
                                               from->data + x * from->pixel_stride * bytes,
                                               std::int64_t{joined} * channels * bytes);
    }
  }

  const WindowArgs& args_;
  const WindowGrid& grid_;
  bool streams_;
};

}  // namespace

void move_windows(const Cpu& cpu, const WindowArgs& args) {
  const Mover mover(args);
  cpu.for_ranges(args.map.layers * args.grid.y.count, 1,
                 [&](int number, int /*end*/) { mover.move_row_of_windows(number); });
}

void window_mask(const Cpu& cpu, const WindowGrid& grid, const Slice& mask) {
  with_float_type(mask.dtype, [&]<class T>(T zero) {
    const T masked(kMaskedLogit);
    cpu.for_ranges(mask.sheets, 1, [&](int window, int /*end*/) {
      const Offset corner{window % grid.x.count * grid.x.window,
                          window / grid.x.count * grid.y.window};
      for (int index = 0; index < mask.rows.end; ++index) {
        const Offset query{corner.x + index % grid.x.window, corner.y + index / grid.x.window};
        T* to = mask.at<T>(0, window, index, 0);
        for (int y = corner.y; y < corner.y + grid.y.window; ++y) {
          for (int x = corner.x; x < corner.x + grid.x.window; ++x, to += mask.column_stride) {
            *to = grid.may_attend(query, {x, y}) ? zero : masked;
          }
        }
      }
    });
  });
}

}  // namespace costvol::ops
