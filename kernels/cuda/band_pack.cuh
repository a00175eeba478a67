// Copies a band's inputs whose columns are not neighbours in memory: channels-last data, and the
// phases of a step above 1. The band kernels could read those too, but each element is read several
// times, and would then bring a whole memory sector with it.
#pragma once

#include "kernels/band.h"

namespace costvol::kernels {

enum class Direction { forward, backward };

std::int64_t packed_bytes(const BandArgs& args, Direction direction);

/// The same arguments, with copies in `scratch` for the inputs that need them.
BandArgs pack_inputs(const Cuda& cuda, const BandArgs& args, Direction direction, Scratch scratch);

}  // namespace costvol::kernels
