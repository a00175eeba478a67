// Lets one test serve all the operators that have two inputs and their gradients.
#pragma once

#include <functional>
#include <string>

#include "tests/ops/reference_images.h"
#include "tests/ops/tensors.h"
#include "tests/support/backends.h"

namespace costvol::test {

using reference::Results;

/// An operator with its options, and the shapes that it is called with.
struct Operator {
  enum class Kind {
    volume,
    similarity,  ///< Its inputs are images that have something in common.
    warp,        ///< Its `b` is a field.
  };

  std::string description;
  Dims a_shape;
  Dims b_shape;
  Dims out_shape;
  Array coords;  ///< The lookup's, or the loss's mask; the others ignore the argument.
  std::function<void(const Context&, const ConstView& a, const ConstView& b,
                     const ConstView& coords, const View& out)>
      forward;
  std::function<void(const Context&, const ConstView& a, const ConstView& b,
                     const ConstView& coords, const ConstView& grad_out, const View& grad_a,
                     const View& grad_b)>
      backward;
  std::function<Results(const Array& a, const Array& b, const Array& grad_out)> reference;
  Kind kind = Kind::volume;

  DType b_type(DType dtype) const;
};

Operator correlation_of(const Dims& shape, const CorrelationOptions& options);
Operator row_pairs_of(const Dims& a_shape, const Dims& b_shape, const RowPairsOptions& options);
Operator lookup_of(const Dims& a_shape, const Dims& b_shape, const Array& coords,
                   const LookupOptions& options);
Operator ssim_of(const Dims& shape, const SsimOptions& options);
/// `mask` may be absent.
Operator photometric_loss_of(const Dims& shape, const Array& mask,
                             const PhotometricOptions& options);
Operator warp_of(const Dims& image_shape, const Dims& field_shape, const WarpOptions& options);

/// Quarters from 0 to 1, for images of `shape`.
Array random_mask(const Dims& shape, SsimOptions options, Random& random);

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
  void expect_reference(const Operator& op, const Inputs& inputs, Random& random) const;

  /// Checks each recorded result whose folder starts with `prefix`, and gives their number. `make`
  /// gets the folder.
  int check_golden(const std::string& prefix,
                   const std::function<Operator(const std::filesystem::path&)>& make) const;
};

/// Places the operator's coordinates or mask, if it has any.
Placed place_coords(const Context& context, const Operator& op, DType dtype,
                    Layout layout = Layout::dense);

}  // namespace costvol::test
