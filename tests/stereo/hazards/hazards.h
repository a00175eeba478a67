// What a robot's cameras meet outside a benchmark, and how much of a result each may spoil.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/stereo/hazards/drawing.h"

namespace costvol::test {

/// A real pair, with disparities below 128.
struct Street {
  Pictures views;
  Picture truth;
};

/// Gives the disparity, from 0 to a maximum if one is given.
using Method =
    std::function<Picture(const ConstView& left, const ConstView& right, std::optional<int> max)>;

struct Hazard {
  std::string name;  ///< It ends with what is counted.
  double limit;
  std::function<double(const Method& match, const Street& street)> percent;
  bool has_floats = false;
};

std::vector<Hazard> all_hazards();

}  // namespace costvol::test
