#pragma once

#include "costvol/ssim.h"
#include "tests/ops/cases/operator.h"

namespace costvol::test {

Operator ssim_of(const Dims& shape, const SsimOptions& options);
/// `mask` may be absent.
Operator photometric_loss_of(const Dims& shape, const Array& mask,
                             const PhotometricOptions& options);

/// Quarters from 0 to 1, for images of `shape`.
Array random_mask(const Dims& shape, SsimOptions options, Random& random);

}  // namespace costvol::test
