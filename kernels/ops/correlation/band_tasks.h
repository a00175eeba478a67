// Splits a band's parts into tasks for threads: strips of columns that keep their rows in the
// second-level cache, and runs of rows if there would be too few strips.
#pragma once

#include <algorithm>

#include "kernels/ops/correlation/band.h"

namespace costvol::ops {

/// The backward kernel takes rows in groups of this many.
inline constexpr int kBandRowGroup = 3;

class BandTasks {
 public:
  struct Task {
    int copy;
    Part part;
    int x;
    Span rows;
  };

  /// Each part is worked on `copies` times. A task keeps `bytes_per_column` in the cache.
  BandTasks(const Cpu& cpu, const Parts& parts, int copies, Size size,
            std::int64_t bytes_per_column)
      : parts_(parts), copies_(copies), size_(size) {
    constexpr std::int64_t kCacheBytes = 640 << 10;
    constexpr int kColumnMultiple = 16;
    constexpr int kTasksPerThread = 2;
    const auto most_columns = static_cast<int>(
        std::clamp<std::int64_t>(kCacheBytes / bytes_per_column, 2 * kColumnMultiple, 512));
    tile_.width = round_up(even_part(size.width, most_columns), kColumnMultiple);
    const std::int64_t strips =
        parts.count() / parts.phases.width * copies * divide_up(size.width, tile_.width);
    const auto runs = static_cast<int>(
        divide_up<std::int64_t>(cpu.threads() == 1 ? 1 : kTasksPerThread * cpu.threads(), strips));
    tile_.height = round_up(divide_up(size.height, runs), kBandRowGroup);
  }

  int columns() const { return tile_.width; }

  /// Calls `work(task, arena)`. Column phases share cache lines, so one thread takes them all.
  template <class Work>
  void run(const Cpu& cpu, Scratch scratch, std::int64_t worker_bytes, const Work& work) const {
    const Size tiles = tiles_for(size_, tile_);
    const int phases = parts_.phases.width;
    const int count = task_count(parts_.count() * copies_ * tiles.area()) / phases;
    cpu.for_ranges(count, 1, scratch, worker_bytes, [&](int number, int /*end*/, Arena arena) {
      TaskIndex index(number);
      const int y = tile_.height * index.next(tiles.height);
      const int x = tile_.width * index.next(tiles.width);
      const int copy = index.next(copies_);
      for (int phase = 0; phase < phases; ++phase) {
        work(Task{copy,
                  parts_[index.rest() * phases + phase],
                  x,
                  {y, std::min(y + tile_.height, size_.height)}},
             arena);
      }
    });
  }

 private:
  Parts parts_;
  int copies_;
  Size size_;
  Size tile_;
};

}  // namespace costvol::ops
