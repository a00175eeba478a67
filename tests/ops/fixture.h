// Lets one test serve all the operators.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/ops/cases/list.h"
#include "tests/ops/tensors.h"
#include "tests/support/backends.h"

namespace costvol::test {

/// Values for a call, which are exact in its type.
struct Inputs {
  Inputs(const Operator& op, DType type, int seed = 1);

  Array& operator[](std::size_t i) { return values[i]; }
  const Array& operator[](std::size_t i) const { return values[i]; }

  DType dtype;
  std::vector<Array> values;
  Array grad_out;
};

/// Is asked for each view.
using ChooseLayout = std::function<Layout()>;

inline Layout always_dense() { return Layout::dense; }

/// A call's operands on the context's device, with poisoned results.
class PlacedCall {
 public:
  PlacedCall(Context context, Operator op, const Inputs& values,
             const ChooseLayout& layout = always_dense);

  void forward() const;
  void backward() const;
  /// Asks for one input's gradient alone.
  void backward_to(std::size_t input) const;
  Results results() const;

  // A test may put other views in their place.
  InputViews inputs;
  ConstView grad_out;

 private:
  Context context_;
  Operator op_;
  std::vector<Placed> given_;
  Placed out_;
  std::map<std::size_t, Placed> gradients_;  ///< By the place of their input.
};

GradientViews only_gradient(const Operator& op, std::size_t input, const View& gradient);

void expect_close(const Results& actual, const Results& expected, DType dtype);
void expect_same(const Results& actual, const Results& expected);

class OperatorTest : public BackendTest {
 protected:
  /// Forward and backward.
  Results run(const Operator& op, const Inputs& inputs,
              const ChooseLayout& layout = always_dense) const;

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

}  // namespace costvol::test
