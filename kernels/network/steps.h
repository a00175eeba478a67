// The refiner's work for each cell. It is written once for lanes, as flow's is, and so has the same
// bits on every back end.
#pragma once

#include <variant>

#include "kernels/network/candidates.h"

namespace costvol::network {

using Step = std::variant<Blur, Describe, Mirror, Subsample, FindSlopes, Reach>;

void run(const Cpu& cpu, const Step& step);
void run(const Cuda& cuda, const Step& step);

/// The channels of 2x2 cells, row by row. The border repeats outward.
struct Halve {
  Sheets fine;
};

/// A cell's channels, and then those of the cell of twice its size that it lies in.
struct Merge {
  Sheets fine;
  Sheets coarse;
};

/// A 1x1 layer is fused with the step that supplies its input, or that consumes its output. Those
/// wide rows of channels never reach main memory.
using Supplier = std::variant<Halve, Merge, Weigh<1, 0>, Weigh<1, 1>, Weigh<1, 2>, Weigh<2, 0>,
                              Weigh<2, 1>, Weigh<2, 2>>;
using Consumer = std::variant<Choose<1, 0>, Choose<1, 1>, Choose<1, 2>, Choose<2, 0>, Choose<2, 1>,
                              Choose<2, 2>>;

void encode(const Cpu& cpu, const Supplier& supplier, const Layer& layer, const Sheets& output);
void encode(const Cuda& cuda, const Supplier& supplier, const Layer& layer, const Sheets& output);

void decode(const Cpu& cpu, const Sheets& input, const Layer& layer, const Consumer& consumer);
void decode(const Cuda& cuda, const Sheets& input, const Layer& layer, const Consumer& consumer);

}  // namespace costvol::network
