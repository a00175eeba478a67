// The cost-volume operators as plain loops over dense float64 arrays.
#pragma once

#include "costvol/correlation.h"
#include "costvol/lookup.h"
#include "costvol/row_pairs.h"
#include "tests/ops/values.h"

namespace costvol::reference {

using test::Results;

/// The result has the shape of `grad_out`.
Results correlation(const Array& a, const Array& b, const Array& grad_out,
                    const CorrelationOptions& options);
Results row_pairs(const Array& a, const Array& b, const Array& grad_out,
                  const RowPairsOptions& options);
Results lookup(const Array& a, const Array& b, const Array& coords, const Array& grad_out,
               const LookupOptions& options);

}  // namespace costvol::reference
