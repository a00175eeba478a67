#pragma once

#include <string>
#include <vector>

#include "costvol/stereo.h"

namespace costvol::bench {

/// A preset on a device.
struct Method {
  std::string name;
  Context context;
  Preset preset;
  MatchingCost cost = MatchingCost::census;

  bool serves_flow() const { return cost != MatchingCost::abs_diff; }
};

void register_speed(const std::vector<Method>& methods, int threads);
void register_scaling();
void register_motion(const std::vector<Method>& methods);
void register_queues(const std::vector<Method>& methods);
void register_depth(const std::vector<Method>& methods);
void register_files(const std::vector<Method>& methods, int threads);
void register_hazards(const std::vector<Method>& methods, int threads);
void register_operators(const Context& context);
void register_accuracy(const std::vector<Method>& methods, int threads);

}  // namespace costvol::bench
