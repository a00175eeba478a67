// From a DType to its C++ type. Each function calls `work` with a zero of that type.
#pragma once

#include <cstdint>
#include <type_traits>

#include "costvol/view.h"

namespace costvol {

/// What values of T are summed in.
template <class T>
using RealFor = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// For the end of a switch, which a number that is no enumerator reaches.
[[noreturn]] void fail_unknown(DType dtype);
[[noreturn]] void fail_not_float(DType dtype);

// No switch here has a default, so the compiler names each one that a new DType must join.

inline bool is_float(DType dtype) {
  switch (dtype) {
    case DType::uint8:
    case DType::uint16:
      return false;
    case DType::float16:
    case DType::bfloat16:
    case DType::float32:
    case DType::float64:
      return true;
  }
  fail_unknown(dtype);
}

template <class Work>
void with_float_type(DType dtype, const Work& work) {
  switch (dtype) {
    case DType::uint8:
    case DType::uint16:
      fail_not_float(dtype);
    case DType::float16:
      return work(Float16{});
    case DType::bfloat16:
      return work(BFloat16{});
    case DType::float32:
      return work(float{});
    case DType::float64:
      return work(double{});
  }
  fail_unknown(dtype);
}

template <class Work>
void with_element_type(DType dtype, const Work& work) {
  switch (dtype) {
    case DType::uint8:
      return work(std::uint8_t{});
    case DType::uint16:
      return work(std::uint16_t{});
    case DType::float16:
    case DType::bfloat16:
    case DType::float32:
    case DType::float64:
      return with_float_type(dtype, work);
  }
  fail_unknown(dtype);
}

/// The type that a float type is summed in.
inline DType real_dtype_for(DType dtype) {
  DType real{};
  with_float_type(dtype, [&](auto zero) { real = dtype_of<RealFor<decltype(zero)>>(); });
  return real;
}

template <class Work>
void with_real_type(DType dtype, const Work& work) {
  if (real_dtype_for(dtype) == DType::float64) return work(double{});
  work(float{});
}

/// An unsigned integer of the same size, for moving elements without reading them.
template <class Work>
void with_word_type(DType dtype, const Work& work) {
  switch (dtype) {
    case DType::uint8:
      return work(std::uint8_t{});
    case DType::uint16:
    case DType::float16:
    case DType::bfloat16:
      return work(std::uint16_t{});
    case DType::float32:
      return work(std::uint32_t{});
    case DType::float64:
      return work(std::uint64_t{});
  }
  fail_unknown(dtype);
}

}  // namespace costvol
