// Runs of pixels, which pass between a tensor and a buffer one sheet at a time.
#if defined(COSTVOL_PIXEL_RUN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_PIXEL_RUN_INL_H
#undef COSTVOL_PIXEL_RUN_INL_H
#else
#define COSTVOL_PIXEL_RUN_INL_H
#endif

#include <algorithm>

#include "core/backend.h"
#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {

inline constexpr int kLongestRun = 512;

/// Part of a wide row, or several narrow ones, which follow each other in the buffer.
struct PixelRun {
  int batch;
  Span rows;
  Span columns;

  int length() const { return rows.length() * columns.length(); }

  /// Fills whole vectors. A sheet that the slice lacks is zero.
  template <class Real>
  void read(const Slice& slice, int sheet, Real* to) const {
    if (is_one_row_of(slice)) {
      read_runs(as_one_row(slice, sheet), runs<Real>(length()), to);
    } else {
      HWY_ALIGN Real row[kLongestRun];
      Real* next = to;
      for (int y = rows.begin; y < rows.end; ++y) {
        read_runs(slice.from(batch, sheet, y, 0), runs<Real>(columns.end), row);
        next = std::copy_n(row, columns.end, next);
      }
      std::fill(next, to + round_up(length(), kLanes<Real>), Real{0});
    }
    prefetch_next(slice, sheet);
  }

  template <class Real>
  void write(const Real* from, const Slice& slice, int sheet) const {
    if (is_one_row_of(slice)) {
      write_runs(from, runs<Real>(length()), 1, as_one_row(slice, sheet));
    } else {
      HWY_ALIGN Real row[kLongestRun];
      for (int y = rows.begin; y < rows.end; ++y, from += columns.end) {
        std::copy_n(from, columns.end, row);
        write_runs(row, runs<Real>(columns.end), 1, slice.from(batch, sheet, y, 0));
      }
    }
    prefetch_next(slice, sheet);
  }

 private:
  bool is_one_row_of(const Slice& slice) const {
    return rows.length() == 1 || slice.row_stride == columns.end * slice.column_stride;
  }

  Slice as_one_row(const Slice& slice, int sheet) const {
    Slice row = slice.from(batch, sheet, rows.begin, columns.begin);
    row.columns.end = length();
    return row;
  }

  // The hardware loses track of a sheet between one short run and the next.
  void prefetch_next(const Slice& slice, int sheet) const {
    if (sheet >= slice.sheets) return;
    const auto* const bytes = static_cast<const char*>(slice.data);
    const Span below = slice.rows.within({rows.end, rows.end + rows.length()});
    const int step = kCacheLine / slice.element_bytes;
    for (int y = below.begin; y < below.end; ++y) {
      for (int x = columns.begin; x < columns.end; x += step)
        prefetch_far(bytes + slice.offset(batch, sheet, y, x) * slice.element_bytes);
    }
  }

  template <class Real>
  static Runs runs(int length) {
    return {1, length, 0, kLanes<Real>};
  }
};

inline int rows_per_run(int width) { return std::max(1, kLongestRun / width); }

template <class Visit>
void for_each_run(int batch, Span rows, int width, const Visit& visit) {
  const int height = rows_per_run(width);
  for (int y = rows.begin; y < rows.end; y += height) {
    for (int x = 0; x < width; x += kLongestRun) {
      visit(PixelRun{batch, rows.within({y, y + height}), {x, std::min(width, x + kLongestRun)}});
    }
  }
}

/// Shares out the same runs, for all pixels of `slice`.
template <class Visit>
void for_each_run(const Cpu& cpu, const Slice& slice, const Visit& visit) {
  const int height = round_up(16, rows_per_run(slice.columns.end));
  const int bands = divide_up(slice.rows.end, height);
  cpu.for_ranges(task_count(std::int64_t{bands} * slice.layers), 1, [&](int task, int /*end*/) {
    const int top = task % bands * height;
    for_each_run(task / bands, slice.rows.within({top, top + height}), slice.columns.end, visit);
  });
}

}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
