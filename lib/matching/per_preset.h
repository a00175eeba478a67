// A matcher's table of settings.
#pragma once

#include "core/message.h"
#include "costvol/matching.h"

namespace costvol::matching {

template <class Row>
struct PerPreset {
  Row fast;
  Row accurate;

  const Row& operator[](Preset preset) const {
    switch (preset) {
      case Preset::fast:
        return fast;
      case Preset::accurate:
        return accurate;
    }
    fail("preset is ", static_cast<int>(preset), "; it must be a Preset");
  }
};

}  // namespace costvol::matching
