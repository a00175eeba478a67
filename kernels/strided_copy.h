// Copies between two views on one device.
#pragma once

#include "core/backend.h"

namespace costvol::kernels {

struct StridedCopyArgs {
  ConstView from;
  View to;  ///< Of the same type and shape, which is not empty.
};

void strided_copy(const Cpu& cpu, const StridedCopyArgs& args);
void strided_copy(const Cuda& cuda, const StridedCopyArgs& args);

}  // namespace costvol::kernels
