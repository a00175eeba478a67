// Division by a number that the host knows, in three instructions instead of twenty.
#pragma once

#include "kernels/common/lattice.h"

namespace costvol {

/// Exact for dividends below 2^31.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int value) : value_(value) {
    while ((std::int64_t{1} << shift_) < value) ++shift_;
    inverse_ =
        static_cast<unsigned>(divide_up<std::uint64_t>(std::uint64_t{1} << (31 + shift_), value));
  }

  COSTVOL_HOST_DEVICE int value() const { return value_; }
  __device__ int quotient(int number) const {
    // `inverse_` is 2^(31 + shift) / value, rounded up. The high word of its product with twice the
    // number drops the 31 bits, and the shift the rest.
    return static_cast<int>(__umulhi(2 * static_cast<unsigned>(number), inverse_) >> shift_);
  }
  /// Leaves the quotient in `number`, and gives the remainder.
  __device__ int split(int& number) const {
    const int whole = number;
    number = quotient(whole);
    return whole - number * value_;
  }

 private:
  int value_ = 1;
  unsigned inverse_ = 1U << 31;
  int shift_ = 0;
};

/// Numbers parts as `Parts` does.
class PartDivisor {
 public:
  PartDivisor() = default;
  explicit PartDivisor(const Parts& parts)
      : phases_x_(parts.phases.width), phases_y_(parts.phases.height), groups_(parts.groups) {}

  __device__ Part operator[](int index) const {
    const int phase_x = phases_x_.split(index);
    const int phase_y = phases_y_.split(index);
    const int group = groups_.split(index);
    return {index, group, phase_y, phase_x};
  }

 private:
  Divisor phases_x_;
  Divisor phases_y_;
  Divisor groups_;
};

}  // namespace costvol
