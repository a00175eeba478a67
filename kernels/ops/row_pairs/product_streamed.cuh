// Products of 16-bit matrices on Hopper, whose depth runs along their rows in memory.
#pragma once

#include "kernels/ops/row_pairs/product.h"

namespace costvol::ops {

bool suits_streaming(const ProductArgs& args);
void stream_product(const Cuda& cuda, const ProductArgs& args);

}  // namespace costvol::ops
