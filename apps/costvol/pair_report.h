// What `disparity` and `flow` both say about a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check.h"
#include "costvol/context.h"
#include "costvol/matching.h"
#include "json.h"

namespace costvol::cli {

struct PairReport {
  Dims image_shape;
  Preset preset;
  MatchingCost cost;
  double compute_ms = 0;
  std::int64_t memory_bytes = 0;
  std::optional<Check> check = std::nullopt;
  std::vector<std::string> warnings = {};
  /// An empty one was not asked for.
  std::vector<std::string> files = {};

  /// Both print the warnings too. `own_keys` and `remark` are what only one command has to say.
  void print_json(const Context& context, const Json::Object& own_keys) const;
  void print_text(const Context& context, const std::string& remark) const;
};

}  // namespace costvol::cli
