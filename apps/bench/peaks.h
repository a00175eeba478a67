// What a device can do at best, measured in the same run as the operators whose floors it gives.
#pragma once

#include <cstdint>

#include "costvol/context.h"

namespace costvol::bench {

enum class Unit { float32, tensor_cores };

/// Runs nothing but multiply-adds on all threads, for about a millisecond or more. Gives how many.
double run_cpu_multiply_adds(const Context& context);
/// The same on a GPU. `sink` is a float there.
double run_gpu_multiply_adds(const Context& context, Unit unit, float* sink);

}  // namespace costvol::bench
