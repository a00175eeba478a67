// What the CPU's float operators share. They copy their inputs into buffers of float or double,
// with zeros where the tensor ends, so their inner loops know nothing of types, strides or borders.
#if defined(COSTVOL_REALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_REALS_INL_H
#undef COSTVOL_REALS_INL_H
#else
#define COSTVOL_REALS_INL_H
#endif

#include "kernels/common/cpu/simd-inl.h"
#include "kernels/common/slice.h"
#include "kernels/common/term.h"

// For loops over a register tile, which must unroll for the tile to stay in registers.
#define COSTVOL_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {

template <class Real>
inline constexpr hn::ScalableTag<Real> kTag;
template <class Real>
using Reals = hn::Vec<hn::ScalableTag<Real>>;
template <class Real>
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(kTag<Real>));

/// Register tiles are sized by this.
inline constexpr bool kHas32Registers =
    HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3);

/// The buffer's side of a copy. It holds the start of a slice's row 0 in several sheets.
struct Runs {
  int sheets;
  int length;  ///< The buffer has room for this many, rounded up to whole vectors.
  std::ptrdiff_t sheet_pitch;
  std::ptrdiff_t vector_pitch;
  bool is_sheared = false;  ///< When reading, each sheet starts a column after the one before.
};

/// Whole vectors are filled; what the slice does not have is zero.
void read_runs(const Slice& from, const Runs& runs, float* to);
void read_runs(const Slice& from, const Runs& runs, double* to);

/// Writes `scale` times the values to those elements that the slice has.
void write_runs(const float* from, const Runs& runs, double scale, const Slice& to);
void write_runs(const double* from, const Runs& runs, double scale, const Slice& to);

/// The columns to start reading early by, so that the slice's first starts a vector of the buffer.
/// Partial vectors are slow, and a buffer that is read at every shift needs no alignment.
template <class Real>
int aligning_lead(const Slice& from) {
  return from.columns.begin > 0 ? round_up(from.columns.begin, kLanes<Real>) - from.columns.begin
                                : 0;
}

/// A pitch of an odd number of cache lines, so that a column does not fall into a few cache sets.
template <class Real>
constexpr int skewed_pitch(int length) {
  constexpr int kLine = kCacheLine / sizeof(Real);
  return (divide_up(length, kLine) | 1) * kLine;
}

/// For a vector that several instructions use. GCC would have each of them load it again.
template <class Real>
HWY_INLINE Reals<Real> load_once(const Real* from) {
  Reals<Real> values = hn::LoadU(kTag<Real>, from);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && HWY_COMPILER_GCC
  asm("" : "+v"(values.raw));
#endif
  return values;
}

/// `own` is read for `signed_left` alone.
template <Term kTerm, class Real>
HWY_INLINE Reals<Real> add_term(Reals<Real> sum, Reals<Real> left, Reals<Real> right,
                                [[maybe_unused]] const Real* own = nullptr) {
  if constexpr (kTerm == Term::product) {
    return hn::MulAdd(left, right, sum);
  } else if constexpr (kTerm == Term::distance) {
    return sum + hn::Abs(left - right);
  } else {
    const Reals<Real> difference = hn::Load(kTag<Real>, own) - right;
    const Reals<Real> signed_left = hn::Xor(left, hn::And(difference, hn::SignBit(kTag<Real>)));
    return hn::IfThenElse(difference == hn::Zero(kTag<Real>), sum, sum + signed_left);
  }
}

}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
