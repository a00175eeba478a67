// The cost-volume operators as plain loops over dense float64 arrays.
#pragma once

#include "costvol/array.h"
#include "costvol/correlation.h"
#include "costvol/lookup.h"
#include "costvol/row_pairs.h"

namespace costvol::reference {

struct Results {
  Array out;
  Array grad_a;
  Array grad_b;
  /// How many times the usual error is allowed, in float32 and float64.
  double out_slack = 1;
  double gradient_slack = 1;
};

/// The result has the shape of `grad_out`.
Results correlation(const Array& a, const Array& b, const Array& grad_out,
                    const CorrelationOptions& options);
Results row_pairs(const Array& a, const Array& b, const Array& grad_out,
                  const RowPairsOptions& options);
Results lookup(const Array& a, const Array& b, const Array& coords, const Array& grad_out,
               const LookupOptions& options);

}  // namespace costvol::reference
