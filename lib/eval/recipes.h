// What each benchmark's tables are made of.
#pragma once

#include <limits>

#include "costvol/scoreboard.h"

namespace costvol::eval {

/// Which ground-truth pixels are scored, and how.
struct Selection {
  enum class Region { all, visible, occluded };
  enum class Layer { both, background, foreground };

  Region region = Region::all;
  double limit = OutlierRule().pixels;
  double share = 0;
  Layer layer = Layer::both;
  /// Of the true vectors, from the first up to the second.
  double shortest = 0;
  double longest = std::numeric_limits<double>::infinity();
  bool is_prepared = false;  ///< The estimate, as the benchmark's own program does it.

  bool operator==(const Selection& other) const = default;
};

/// What is read from a score.
enum class Reading {
  outliers,
  estimated_outliers,
  epe,
  estimated_epe,
  density,
  bad,      ///< Outliers that were estimated, among all pixels.
  invalid,  ///< Holes.
  bad_or_invalid,
};

struct Recipe {
  Figure figure;
  Selection selection;
  Reading reading;
  bool pools;           ///< Pixels count alike. Otherwise pairs do.
  double factor;        ///< Turns an error into the benchmark's pixels.
  std::string prefix;   ///< Of the names of the pairs that count.
  bool punishes_empty;  ///< A result with no values gets the worst figure, and is not left out.
};

std::vector<Recipe> recipes_for(const Dataset& dataset);

}  // namespace costvol::eval
