// Copies between tensors and buffers, for each Highway target. Other kernels call their own
// target's.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/cpu/reals.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {
namespace {

// A row of the next sheet lies far away, where the hardware does not look ahead.
constexpr int kPrefetchBytes = 1024;

// Whole vectors in several sheets of a tensor and a buffer. Steps count elements.
struct Vectors {
  int sheets;
  int count;
  std::ptrdiff_t tensor_sheet_step;
  std::ptrdiff_t tensor_stride;
  std::ptrdiff_t buffer_sheet_step;
  std::ptrdiff_t buffer_vector_step;
};

// Calls `move(in_tensor, in_buffer)` for each vector, and prefetches kLines lines of a later one.
template <int kLines, class T, class Real, class Move>
HWY_INLINE void for_each_vector(const Vectors& vectors, T* tensor, Real* buffer, const Move& move) {
  constexpr int kCount = kLanes<std::remove_const_t<Real>>;
  const int sheets_ahead =
      divide_up<int>(kPrefetchBytes, std::min(vectors.count, kPrefetchBytes) * kCount * sizeof(T));
  for (int sheet = 0; sheet < vectors.sheets; ++sheet) {
    const std::ptrdiff_t ahead =
        sheet + sheets_ahead < vectors.sheets ? sheets_ahead * vectors.tensor_sheet_step : 0;
    T* in_tensor = tensor + sheet * vectors.tensor_sheet_step;
    Real* in_buffer = buffer + sheet * vectors.buffer_sheet_step;
    for (int i = 0; i < vectors.count; ++i, in_tensor += kCount * vectors.tensor_stride,
             in_buffer += vectors.buffer_vector_step) {
      for (int line = 0; line < kLines; ++line) prefetch_far(in_tensor + ahead + line * kCount);
      move(in_tensor, in_buffer);
    }
  }
}

template <class From, class To>
HWY_INLINE void convert_vector(const From* HWY_RESTRICT from, To* HWY_RESTRICT to,
                               float scale = 1) {
#pragma GCC unroll 1  // The compiler vectorises the loop, but not its unrolled form.
  for (int i = 0; i < kLanes<float>; ++i) {
    to[i] = static_cast<To>(static_cast<float>(from[i]) * scale);
  }
}

template <class From, class To>
HWY_NOINLINE void convert_each(const From* from, std::ptrdiff_t from_stride, To* to,
                               std::ptrdiff_t to_stride, int count, RealFor<From> scale = 1) {
  for (int i = 0; i < count; ++i, from += from_stride, to += to_stride) {
    *to = static_cast<To>(static_cast<RealFor<From>>(*from) * scale);
  }
}

template <class T, class Real>
HWY_NOINLINE void read_vectors(const Vectors vectors, const T* tensor, Real* buffer) {
  constexpr int kCount = kLanes<Real>;
  [[maybe_unused]] constexpr auto kReals = kTag<Real>;
  if (vectors.tensor_stride == 1) {
    return for_each_vector<1>(vectors, tensor, buffer, [&](const T* from, Real* to) HWY_ATTR {
      if constexpr (std::is_same_v<T, Real>) {
        hn::Store(hn::LoadU(kReals, from), kReals, to);
      } else {
        convert_vector(from, to);
      }
    });
  }
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<T, Real>) {
    if (vectors.tensor_stride == 2) {
      return for_each_vector<2>(vectors, tensor, buffer, [&](const T* from, Real* to) HWY_ATTR {
        // The second load starts one early, so as not to pass the last element.
        const Reals<Real> upper = hn::Reverse2(kReals, hn::LoadU(kReals, from + kCount - 1));
        hn::Store(hn::ConcatEven(kReals, upper, hn::LoadU(kReals, from)), kReals, to);
      });
    }
  }
#endif
  for_each_vector<1>(vectors, tensor, buffer, [&](const T* from, Real* to) HWY_ATTR {
    if constexpr (std::is_same_v<T, Real>) {
      for (int i = 0; i < kCount; ++i) to[i] = from[i * vectors.tensor_stride];
    } else {
      T gathered[kCount];
      for (int i = 0; i < kCount; ++i) gathered[i] = from[i * vectors.tensor_stride];
      convert_vector(gathered, to);
    }
  });
}

template <class T, class Real>
HWY_NOINLINE void write_vectors(const Vectors vectors, const Real* buffer, Real scale, T* tensor) {
  constexpr int kCount = kLanes<Real>;
  [[maybe_unused]] constexpr auto kReals = kTag<Real>;
  const auto narrow = [&](const Real* from, T* to) HWY_ATTR {
    if constexpr (std::is_same_v<T, Real>) {
      hn::StoreU(hn::Load(kReals, from) * hn::Set(kReals, scale), kReals, to);
    } else {
      convert_vector(from, to, scale);
    }
  };
  if (vectors.tensor_stride == 1) {
    return for_each_vector<1>(vectors, tensor, buffer,
                              [&](T* to, const Real* from) HWY_ATTR { narrow(from, to); });
  }
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // These targets' masked stores do not touch the elements in between.
  if constexpr (std::is_same_v<T, float>) {
    if (vectors.tensor_stride == 2) {
      const Ints lanes = hn::Iota(kI32, 0);
      const auto is_even = hn::RebindMask(kReals, (lanes & ints(1)) == ints(0));
      const auto lower = hn::IndicesFromVec(kReals, hn::ShiftRight<1>(lanes));
      const auto upper = hn::IndicesFromVec(kReals, hn::ShiftRight<1>(lanes + ints(kCount)));
      return for_each_vector<2>(vectors, tensor, buffer, [&](T* to, const Real* from) HWY_ATTR {
        const Floats values = hn::Load(kReals, from) * hn::Set(kReals, scale);
        hn::BlendedStore(hn::TableLookupLanes(values, lower), is_even, kReals, to);
        hn::BlendedStore(hn::TableLookupLanes(values, upper), is_even, kReals, to + kCount);
      });
    }
  }
#endif
  for_each_vector<2>(vectors, tensor, buffer, [&](T* to, const Real* from) HWY_ATTR {
    T narrowed[kCount];
    narrow(from, narrowed);
    for (int i = 0; i < kCount; ++i) to[i * vectors.tensor_stride] = narrowed[i];
  });
}

// Calls `whole(x, vectors)` for the whole vectors of `columns`, and `part(sheet, x, count)` for
// each end.
template <class Real, class Whole, class Part>
HWY_INLINE void split_columns(const Slice& slice, const Runs& runs, int sheets, Span columns,
                              const Whole& whole, const Part& part) {
  if (columns.length() == 0 || sheets <= 0) return;
  const int begin = std::min(round_up(columns.begin, kLanes<Real>), columns.end);
  const int end = std::max(begin, columns.end / kLanes<Real> * kLanes<Real>);
  if (begin < end) {
    whole(begin, Vectors{sheets, (end - begin) / kLanes<Real>, slice.sheet_stride,
                         slice.column_stride, runs.sheet_pitch, runs.vector_pitch});
  }
  for (const Span rest : {Span{columns.begin, begin}, Span{end, columns.end}}) {
    for (int sheet = 0; sheet < sheets && rest.length() > 0; ++sheet) {
      part(sheet, rest.begin, rest.length());
    }
  }
}

template <class Real>
HWY_INLINE std::ptrdiff_t place_in_buffer(const Runs& runs, int sheet, int x) {
  return sheet * runs.sheet_pitch + x / kLanes<Real> * runs.vector_pitch + x % kLanes<Real>;
}

template <class T, class Real>
HWY_NOINLINE void read_unsheared(const Slice& from, const Runs runs, Real* to) {
  constexpr int kCount = kLanes<Real>;
  const int length = round_up(std::max(runs.length, 0), kCount);
  const Span inside = from.columns.within({0, length});
  const int sheets =
      from.rows.contains(0) && inside.length() > 0 ? std::clamp(from.sheets, 0, runs.sheets) : 0;
  const auto clear = [&](Span some_sheets, Span columns) HWY_ATTR {
    for (int x = columns.begin / kCount * kCount; x < columns.end; x += kCount) {
      Real* const first = to + place_in_buffer<Real>(runs, 0, x);
      for (int sheet = some_sheets.begin; sheet < some_sheets.end; ++sheet) {
        hn::Store(hn::Zero(kTag<Real>), kTag<Real>, first + sheet * runs.sheet_pitch);
      }
    }
  };
  if (sheets < runs.sheets) clear({sheets, runs.sheets}, {0, length});
  if (sheets == 0) return;
  clear({0, sheets}, {0, inside.begin});
  clear({0, sheets}, {inside.end, length});
  split_columns<Real>(
      from, runs, sheets, inside,
      [&](int x, const Vectors& vectors) {
        read_vectors(vectors, from.at<const T>(0, 0, 0, x), to + place_in_buffer<Real>(runs, 0, x));
      },
      [&](int sheet, int x, int count) {
        convert_each(from.at<const T>(0, sheet, 0, x), from.column_stride,
                     to + place_in_buffer<Real>(runs, sheet, x), 1, count);
      });
}

template <class T, class Real>
void read_runs_of(const Slice& from, Runs runs, Real* to) {
  if (!runs.is_sheared) return read_unsheared<T>(from, runs, to);
  // Reading the rows as they are keeps the prefetches. The shear then happens in the cache.
  constexpr int kCount = kLanes<Real>;
  constexpr int kSheets = 16;
  constexpr int kLength = 256;
  constexpr int kPitch = kLength + 2 * kSheets;
  static_assert(kCount <= kSheets, "a row has room for the lead and the shear");
  HWY_ALIGN Real rows[kSheets * kPitch];
  for (int sheet = 0; sheet < runs.sheets; sheet += kSheets) {
    for (int x = 0; x < runs.length; x += kLength) {
      const int sheets = std::min(kSheets, runs.sheets - sheet);
      const int length = round_up(std::min(kLength, runs.length - x), kCount);
      const Slice part = from.from(0, sheet, 0, x + sheet);
      const int lead = aligning_lead<Real>(part);
      read_unsheared<T>(part.from(0, 0, 0, -lead),
                        {sheets, lead + length + sheets - 1, kPitch, kCount}, rows);
      for (int k = 0; k < sheets; ++k) {
        Real* vector = to + place_in_buffer<Real>(runs, sheet + k, x);
        for (int i = 0; i < length; i += kCount, vector += runs.vector_pitch) {
          hn::Store(hn::LoadU(kTag<Real>, rows + lead + k * (kPitch + 1) + i), kTag<Real>, vector);
        }
      }
    }
  }
}

template <class T, class Real>
HWY_NOINLINE void write_runs_of(const Real* from, const Runs runs, Real scale, const Slice& to) {
  split_columns<Real>(
      to, runs, to.rows.contains(0) ? std::min(runs.sheets, to.sheets) : 0,
      to.columns.within({0, runs.length}),
      [&](int x, const Vectors& vectors) {
        write_vectors(vectors, from + place_in_buffer<Real>(runs, 0, x), scale,
                      to.at<T>(0, 0, 0, x));
      },
      [&](int sheet, int x, int count) {
        convert_each(from + place_in_buffer<Real>(runs, sheet, x), 1, to.at<T>(0, sheet, 0, x),
                     to.column_stride, count, scale);
      });
}

}  // namespace

void read_runs(const Slice& from, const Runs& runs, float* to) {
  if (from.dtype == DType::float16) return read_runs_of<Float16>(from, runs, to);
  if (from.dtype == DType::bfloat16) return read_runs_of<BFloat16>(from, runs, to);
  read_runs_of<float>(from, runs, to);
}

void read_runs(const Slice& from, const Runs& runs, double* to) {
  read_runs_of<double>(from, runs, to);
}

void write_runs(const float* from, const Runs& runs, double scale, const Slice& to) {
  const auto factor = static_cast<float>(scale);
  if (to.dtype == DType::float16) return write_runs_of<Float16>(from, runs, factor, to);
  if (to.dtype == DType::bfloat16) return write_runs_of<BFloat16>(from, runs, factor, to);
  write_runs_of<float>(from, runs, factor, to);
}

void write_runs(const double* from, const Runs& runs, double scale, const Slice& to) {
  write_runs_of<double>(from, runs, scale, to);
}

}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
