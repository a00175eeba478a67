// The operator calls that are timed.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "costvol/correlation.h"
#include "costvol/lookup.h"
#include "costvol/row_pairs.h"

namespace costvol::bench {

struct OperatorCase {
  std::string name;
  Dims shape;  ///< Of both inputs.
  std::variant<CorrelationOptions, RowPairsOptions, LookupOptions> options;
  /// Axis 1 is the fastest in memory for images, and the channels are the slowest for row pairs.
  bool has_other_layout = false;

  Dims out_shape() const;
  Dims input_strides() const;
  /// Comparisons of two feature values that the forward pass needs.
  double terms() const;
  bool multiplies() const;
};

std::vector<OperatorCase> operator_cases();

}  // namespace costvol::bench
