// Random choices, from a seed.
#pragma once

#include <random>

#include "training/native/vector.h"

namespace costvol::training {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint32_t bits() { return static_cast<std::uint32_t>(engine_()); }
  float between(float low, float high) {
    return mix(low, high, static_cast<float>(bits() >> 8) / (1 << 24));
  }
  /// Each doubling is equally likely.
  float scale(float low, float high) { return low * std::pow(high / low, between(0, 1)); }
  float around(float reach) { return between(-reach, reach); }
  Vec around(Vec reach) { return {around(reach.x), around(reach.y), around(reach.z)}; }
  int count(int low, int high) { return low + static_cast<int>(bits() % (high - low + 1)); }
  bool chance(float share) { return between(0, 1) < share; }
  float sign() { return chance(0.5F) ? 1 : -1; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace costvol::training
