// A pass's penalties for every strength of edge.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/stereo/aggregate.h"

namespace costvol::stereo {

class PenaltyTable {
 public:
  /// Each byte is repeated four times, so that a plain 32-bit load can broadcast it.
  struct alignas(16) Entry {
    std::uint32_t rise, fall, jump;
  };

  explicit PenaltyTable(const Penalties& penalties) {
    const auto repeated = [](int value) { return static_cast<std::uint32_t>(value) * 0x01010101U; };
    for (int edge = 0; edge < 256; ++edge) {
      const Penalties at_edge = penalties.across(edge);
      entries_[edge] = {repeated(at_edge.rise), repeated(at_edge.fall), repeated(at_edge.jump)};
    }
  }

  const Entry& operator[](std::uint8_t edge) const { return entries_[edge]; }

 private:
  std::array<Entry, 256> entries_{};
};

}  // namespace costvol::stereo
