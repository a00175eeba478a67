// Lets one test serve all the cost-volume operators.
#pragma once

#include <functional>
#include <string>

#include "reference/operators.h"
#include "support/backends.h"
#include "support/tensors.h"

namespace costvol::test {

using reference::Results;

/// An operator with its options, and the shapes that it is called with.
struct Operator {
  std::string description;
  Dims a_shape;
  Dims b_shape;
  Dims out_shape;
  Array coords;  ///< The lookup's; the others ignore the argument.
  std::function<void(const Context&, const ConstView& a, const ConstView& b,
                     const ConstView& coords, const View& out)>
      forward;
  std::function<void(const Context&, const ConstView& a, const ConstView& b,
                     const ConstView& coords, const ConstView& grad_out, const View& grad_a,
                     const View& grad_b)>
      backward;
  std::function<Results(const Array& a, const Array& b, const Array& grad_out)> reference;
};

Operator correlation_of(const Dims& shape, const CorrelationOptions& options);
Operator row_pairs_of(const Dims& a_shape, const Dims& b_shape, const RowPairsOptions& options);
Operator lookup_of(const Dims& a_shape, const Dims& b_shape, const Array& coords,
                   const LookupOptions& options);

/// Each pixel's own place in `b`, plus `noise` pixels at most.
Array grid_coords(const Dims& a_shape, const Dims& b_shape, double noise, Random& random);

/// A small case of each kind of kernel, with a batch of two.
std::vector<Operator> each_operator(int channels);

struct Inputs {
  Inputs(const Operator& op, DType type, int seed = 1);

  DType dtype;
  Array a;
  Array b;
  Array grad_out;
};

class OperatorTest : public BackendTest {
 protected:
  /// Forward and backward, into poisoned outputs. `layout` is asked for each view.
  Results run(
      const Operator& op, const Inputs& inputs,
      const std::function<Layout()>& layout = [] { return Layout::dense; }) const;

  static void expect_close(const Results& actual, const Results& expected, DType dtype);
  static void expect_same(const Results& actual, const Results& expected);

  /// In every type.
  void expect_reference(const Operator& op, Layout layout = Layout::dense) const;
  /// In a random type and random layouts.
  void expect_reference(const Operator& op, Random& random) const;
};

/// Places the operator's coordinates, if it has any.
Placed place_coords(const Context& context, const Operator& op, DType dtype,
                    Layout layout = Layout::dense);

}  // namespace costvol::test
