// A call of any operator, as the tests and the benchmark see it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/message.h"
#include "costvol/context.h"
#include "costvol/operands.h"
#include "tests/ops/values.h"

namespace costvol::test {

using InputViews = std::vector<ConstView>;
/// One for each input; absent where there is none, or none is wanted.
using GradientViews = std::vector<View>;

struct OperatorInput {
  enum class Content {
    features,     ///< From -1 to 1.
    image,        ///< From 0 to 1. In tests it has much in common with a first input of its shape.
    shifts,       ///< In pixels, from -1 to 1.
    coordinates,  ///< In pixels. Tests must give values, and the benchmark follows a real flow.
  };

  const char* name;  ///< As errors call it.
  Dims shape;
  Content content = Content::features;
  bool has_gradient = true;
  /// Takes the place of random values. It is called late, as a benchmark's are large.
  std::function<Array()> make_values = nullptr;

  /// Positions are never narrower than float32, and one that is NaN lies outside.
  bool holds_positions() const {
    return content == Content::shifts || content == Content::coordinates;
  }
  DType type_for(DType data) const { return holds_positions() ? real_dtype_for(data) : data; }
};

/// An operator with its options, and the shapes that it is called with.
struct Operator {
  std::string description;
  std::vector<OperatorInput> inputs;
  Dims out_shape;
  std::function<void(const Context&, const InputViews&, const View& out)> forward;
  std::function<void(const Context&, const InputViews&, const ConstView& grad_out,
                     const GradientViews&)>
      backward;
  std::function<Results(const std::vector<Array>& inputs, const Array& grad_out)> reference;
  /// Both passes in one call, for those that have it. One number stands for all of `grad_out`.
  std::function<void(const Context&, const InputViews&, const View& out, const GradientViews&,
                     double grad_out)>
      with_gradients = nullptr;

  /// The places of the inputs that have a gradient.
  std::vector<std::size_t> differentiable() const {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].has_gradient) places.push_back(i);
    }
    return places;
  }
};

/// For descriptions.
inline std::string text_of(PerAxis value) { return concat(value.x, ",", value.y); }
inline std::string text_of(Comparison comparison) {
  return comparison == Comparison::multiply ? "multiply" : "subtract";
}

}  // namespace costvol::test
