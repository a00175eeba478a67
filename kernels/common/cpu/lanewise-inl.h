// The lanes of lanewise.h on the CPU: a few vectors of one row. Their width spreads the cost of
// types, strides and borders, which only loads and stores know of.
#if defined(COSTVOL_LANEWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_LANEWISE_INL_H
#undef COSTVOL_LANEWISE_INL_H
#else
#define COSTVOL_LANEWISE_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "kernels/common/cpu/reals-inl.h"
#include "kernels/common/lanewise.h"

#define COSTVOL_TARGET HWY_NAMESPACE
#define COSTVOL_LANEWISE inline
#define COSTVOL_UNROLL_ON_GPU

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {

using namespace costvol::HWY_NAMESPACE;

inline constexpr int kPixels = std::min(32, 4 * kLanes<float>);

template <class T>
struct PerPixel {
  HWY_ALIGN T at[kPixels];
};

template <class Real, class Function, class... Operands>
HWY_INLINE PerPixel<Real> vectorwise(const Function& function, const Operands&... operands) {
  PerPixel<Real> result;
  for (int i = 0; i < kPixels; i += kLanes<Real>)
    hn::Store(function(hn::Load(kTag<Real>, operands.at + i)...), kTag<Real>, result.at + i);
  return result;
}

// These are not HWY_INLINE, so that a lambda without the target's attribute may call them.
template <class Real>
PerPixel<Real> everywhere(Real value) {
  return vectorwise<Real>([&]() HWY_ATTR { return hn::Set(kTag<Real>, value); });
}

#define COSTVOL_ARITHMETIC(name, function)                                                     \
  template <class Real>                                                                        \
  PerPixel<Real> name(const PerPixel<Real>& a, const PerPixel<Real>& b) {                      \
    return vectorwise<Real>([](auto x, auto y) HWY_ATTR { return hn::function(x, y); }, a, b); \
  }                                                                                            \
  template <class Real>                                                                        \
  PerPixel<Real> name(Real a, const PerPixel<Real>& b) {                                       \
    return name(everywhere(a), b);                                                             \
  }
COSTVOL_ARITHMETIC(operator+, Add)
COSTVOL_ARITHMETIC(operator-, Sub)
COSTVOL_ARITHMETIC(operator*, Mul)
COSTVOL_ARITHMETIC(operator/, Div)
COSTVOL_ARITHMETIC(maximum, Max)
#undef COSTVOL_ARITHMETIC

template <class Real>
PerPixel<Real> per_root(const PerPixel<Real>& values) {
  return Real{1} / vectorwise<Real>([](auto x) HWY_ATTR { return hn::Sqrt(x); }, values);
}

template <class Real>
PerPixel<Real> absolute(const PerPixel<Real>& values) {
  return vectorwise<Real>([](auto x) HWY_ATTR { return hn::Abs(x); }, values);
}

/// 0 at 0.
template <class Real>
PerPixel<Real> sign_of(const PerPixel<Real>& values) {
  return vectorwise<Real>(
      [](auto x) HWY_ATTR {
        return hn::IfThenZeroElse(x == hn::Zero(kTag<Real>),
                                  hn::CopySign(hn::Set(kTag<Real>, 1), x));
      },
      values);
}

/// e^x, for x up to 0. Highway's loses NaN, and is slow where its results are subnormal.
template <class Real>
PerPixel<Real> falling_exp(const PerPixel<Real>& values) {
  return vectorwise<Real>(
      [](auto x) HWY_ATTR {
        const auto counts = x > hn::Set(kTag<Real>, -60);
        const auto power =
            hn::IfThenElseZero(counts, hn::Exp(kTag<Real>, hn::IfThenElseZero(counts, x)));
        return hn::IfThenElse(hn::IsNaN(x), x, power);
      },
      values);
}

template <class RealType>
class Lanes : public Position {
 public:
  using Real = RealType;
  template <class T>
  using Each = PerPixel<T>;
  using Values = Each<Real>;

  Lanes(Position position, int first, int width, DType dtype)
      : Position(position),
        first_(first),
        count_(std::min(kPixels, width - first)),
        dtype_(dtype) {}

  static Values all(Real value) { return everywhere(value); }

  /// Each pixel gets the element that lies `shift` columns to its right.
  template <bool kIsReal>
  Values load(const Row<kIsReal>& row, int shift = 0) const {
    const int first = first_ + shift;
    if (!is_whole(row, first)) return load_part(row, first);
    const Real* from = static_cast<const Real*>(row.data) + row[first];
    return vectorwise<Real>(
        [&]() HWY_ATTR { return hn::LoadU(kTag<Real>, std::exchange(from, from + kLanes<Real>)); });
  }

  template <bool kIsReal>
  void store(const Row<kIsReal>& row, const Values& values) const {
    if (!is_whole(row, first_)) return store_part(row, values);
    for (int i = 0; i < kPixels; i += kLanes<Real>)
      hn::StoreU(hn::Load(kTag<Real>, values.at + i), kTag<Real>,
                 static_cast<Real*>(row.data) + row[first_ + i]);
  }

  /// For what differs from pixel to pixel: calls `work(x, its values...)` for each.
  template <class Work, class... Operands>
  void each(const Work& work, const Operands&... operands) const {
    for (int i = 0; i < count_; ++i) work(first_ + i, operands.at[i]...);
  }
  template <class Work, class... Operands>
  auto map(const Work& work, const Operands&... operands) const {
    PerPixel<decltype(work(0, operands.at[0]...))> result;
    for (int i = 0; i < count_; ++i) result.at[i] = work(first_ + i, operands.at[i]...);
    for (int i = count_; i < kPixels; ++i) result.at[i] = {};
    return result;
  }

  /// Returns `work(the row's data, in its type)`.
  template <bool kIsReal, class Work>
  auto with_elements(const Row<kIsReal>& row, const Work& work) const {
    if constexpr (!kIsReal && std::is_same_v<Real, float>) {
      if (dtype_ == DType::float16) return work(static_cast<Float16*>(row.data));
      if (dtype_ == DType::bfloat16) return work(static_cast<BFloat16*>(row.data));
    }
    return work(static_cast<Real*>(row.data));
  }

  /// One element, which must exist.
  template <bool kIsReal>
  Real read(const Row<kIsReal>& row, int x) const {
    return with_elements(row, [&](const auto* data) { return static_cast<Real>(data[row[x]]); });
  }
  template <bool kIsReal>
  void write(const Row<kIsReal>& row, int x, Real value) const {
    with_elements(row, [&]<class T>(T* data) { data[row[x]] = static_cast<T>(value); });
  }

  /// For steps that scatter.
  template <class T>
  static void add(T* sum, T term) {
    *sum += term;
  }
  static void raise(int* highest, int value) { *highest = std::max(*highest, value); }

 private:
  template <bool kIsReal>
  bool is_whole(const Row<kIsReal>& row, int first) const {
    return (kIsReal || dtype_ == dtype_of<Real>()) && row.stride == 1 &&
           first >= row.columns.begin && first + kPixels <= row.columns.end;
  }

  // A stride of 1 is a constant in its own loop, which the compiler then vectorises.
  template <bool kIsReal, class Move>
  HWY_INLINE void move_part(const Row<kIsReal>& row, int first, const Move& move) const {
    const Span part = row.columns.from(first).within({0, kPixels});
    const std::int64_t start = row[first];
    with_elements(row, [&](auto* data) {
      if (row.stride == 1) {
        for (int i = part.begin; i < part.end; ++i) move(data[start + i], i);
      } else {
        for (int i = part.begin; i < part.end; ++i) move(data[start + i * row.stride], i);
      }
    });
  }

  template <bool kIsReal>
  HWY_NOINLINE HWY_FLATTEN Values load_part(Row<kIsReal> row, int first) const {
    Values values = all(0);
    move_part(row, first,
              [&](const auto& element, int i) { values.at[i] = static_cast<Real>(element); });
    return values;
  }

  template <bool kIsReal>
  HWY_NOINLINE HWY_FLATTEN void store_part(Row<kIsReal> row, Values values) const {
    move_part(row, first_,
              [&]<class T>(T& element, int i) { element = static_cast<T>(values.at[i]); });
  }

  int first_;
  int count_;
  DType dtype_;
};

template <class Real, class Step>
HWY_FLATTEN void compute_rows(const Step& step, DType dtype, int begin, int end) {
  const Extent extent = step.extent();
  for (int row = begin; row < end; ++row) {
    TaskIndex index(row);
    const int y = index.next(extent.size.height);
    const int inner = index.next(extent.inner);
    const int outer = index.next(extent.outer);
    for (int x = 0; x < extent.size.width; x += kPixels)
      compute(step, Lanes<Real>({index.rest(), outer, inner, y}, x, extent.size.width, dtype));
  }
}

/// `steps` is a variant.
template <class Steps>
void run_lanewise(const Cpu& cpu, DType dtype, const Steps& steps) {
  const auto run_one = [&]<class Step>(const Step& step) {
    const Extent extent = step.extent();
    const int rows =
        task_count(std::int64_t{extent.items} * extent.outer * extent.inner * extent.size.height);
    const int grain =
        extent.scatters ? extent.inner * extent.size.height : divide_up(512, extent.size.width);
    const auto kernel =
        dtype == DType::float64 ? compute_rows<double, Step> : compute_rows<float, Step>;
    cpu.for_ranges(rows, grain, [&](int begin, int end) { kernel(step, dtype, begin, end); });
  };
  std::visit(run_one, steps);
}

}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// Defines `run` for an operator's variant of steps, after their `compute` functions.
#undef COSTVOL_DEFINE_RUN
#define COSTVOL_DEFINE_RUN_ON_TARGET(Steps)                               \
  namespace costvol::ops::HWY_NAMESPACE {                                 \
  static void run_steps(const Cpu& cpu, DType dtype, const Steps& step) { \
    run_lanewise(cpu, dtype, step);                                       \
  }                                                                       \
  }
#if HWY_ONCE
#define COSTVOL_DEFINE_RUN(Steps)                            \
  COSTVOL_DEFINE_RUN_ON_TARGET(Steps)                        \
  namespace costvol::ops {                                   \
  HWY_EXPORT(run_steps);                                     \
  void run(const Cpu& cpu, DType dtype, const Steps& step) { \
    HWY_DYNAMIC_DISPATCH(run_steps)(cpu, dtype, step);       \
  }                                                          \
  }
#else
#define COSTVOL_DEFINE_RUN COSTVOL_DEFINE_RUN_ON_TARGET
#endif

#endif
