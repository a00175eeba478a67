// Variational refinement: a small change to the flow that makes the images' gradients agree, while
// the flow stays smooth except at image edges. Both terms count by their size, not its square, and
// gradients survive a change of brightness.
#pragma once

#include "core/backend.h"
#include "kernels/flow/fields.h"

namespace costvol::flow {

/// How firmly each pixel is tied to the one on its right and to the one below.
struct WeighLinks {
  static constexpr Domain kDomain = Domain::pixels;
  Size size;
  /// Flow that varies by less than this per pixel counts as smooth. A higher value converges in
  /// fewer sweeps, and blurs more.
  float least_slope;
  GreyImage blurred;
  DenseFlow flow;
  SplitRaster<float> links;
};

/// At the solution, with n the sum of the neighbours' changes times their links,
///
///   change = alone + (uu n.u + uv n.v, uv n.u + vv n.v)
struct FlowEquations {
  SplitRaster<float> links;
  DenseFlow alone;
  SplitRaster<float> uu;
  SplitRaster<float> uv;
  SplitRaster<float> vv;
  DenseFlow change;
};

/// Fills in the equations, given their links, and clears the change.
struct Linearise {
  static constexpr Domain kDomain = Domain::pixels;
  Size size;
  GreyImage first;
  GreyImage warped;
  DenseFlow flow;
  FlowEquations equations;
};

/// Red-black over-relaxation, after which the change is added to the flow. The change starts at 0.
struct Relax {
  static constexpr int kMostSweeps = 8;
  Size size;
  int sweeps;  ///< From 1 to kMostSweeps.
  FlowEquations equations;
  DenseFlow flow;

  /// A half sweep moves the pixels whose x + y has the parity of its number.
  COSTVOL_HOST_DEVICE int half_sweeps() const { return 2 * sweeps; }
};

void relax(const Cpu& cpu, const Relax& step);
void relax(const Cuda& cuda, const Relax& step);

}  // namespace costvol::flow
