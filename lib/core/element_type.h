// From a DType to its C++ type. Each function calls `work` with a zero of that type.
#pragma once

#include <cstdint>
#include <type_traits>

#include "costvol/view.h"

namespace costvol {

/// What values of T are summed in.
template <class T>
using RealFor = std::conditional_t<std::is_same_v<T, double>, double, float>;

inline DType real_dtype_for(DType dtype) {
  return dtype == DType::float64 ? DType::float64 : DType::float32;
}

inline bool is_float(DType dtype) { return dtype != DType::uint8 && dtype != DType::uint16; }

/// `dtype` is one of the four float types.
template <class Work>
void with_float_type(DType dtype, const Work& work) {
  if (dtype == DType::float16) return work(Float16{});
  if (dtype == DType::bfloat16) return work(BFloat16{});
  if (dtype == DType::float32) return work(float{});
  return work(double{});
}

template <class Work>
void with_element_type(DType dtype, const Work& work) {
  if (dtype == DType::uint8) return work(std::uint8_t{});
  if (dtype == DType::uint16) return work(std::uint16_t{});
  return with_float_type(dtype, work);
}

/// The type that `dtype` is summed in.
template <class Work>
void with_real_type(DType dtype, const Work& work) {
  if (dtype == DType::float64) return work(double{});
  return work(float{});
}

/// An unsigned integer of the same size, for moving elements without reading them.
template <class Work>
void with_word_type(DType dtype, const Work& work) {
  const std::int64_t bytes = size_of(dtype);
  if (bytes == 1) return work(std::uint8_t{});
  if (bytes == 2) return work(std::uint16_t{});
  if (bytes == 4) return work(std::uint32_t{});
  return work(std::uint64_t{});
}

}  // namespace costvol
