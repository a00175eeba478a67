// The code of every step, with a thread for a lane.
#pragma once

#include "kernels/common/cuda/lanes.cuh"
#include "kernels/flow/steps.h"

// clang-format off
#include "kernels/flow/steps-inl.h"
// clang-format on
