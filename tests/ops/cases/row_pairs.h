#pragma once

#include "costvol/row_pairs.h"
#include "tests/ops/cases/operator.h"

namespace costvol::test {

Operator row_pairs_of(const Dims& a_shape, const Dims& b_shape, const RowPairsOptions& options);

}  // namespace costvol::test
