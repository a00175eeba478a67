// Copies between two views on one device, or from zero.
#pragma once

#include "core/backend.h"

namespace costvol {

struct StridedCopyArgs {
  ConstView from;
  View to;  ///< Of the same type and shape, which is not empty.
};

void strided_copy(const Cpu& cpu, const StridedCopyArgs& args);
void strided_copy(const Cuda& cuda, const StridedCopyArgs& args);

void fill_with_zeros(const Cpu& cpu, const View& to);
void fill_with_zeros(const Cuda& cuda, const View& to);

}  // namespace costvol
