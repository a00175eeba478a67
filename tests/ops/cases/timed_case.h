// A call of an operator that the benchmark times.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tests/ops/cases/operator.h"

namespace costvol::test {

enum class Pass { forward, backward, forward_then_backward, with_gradients };

/// The longer of the arithmetic at the device's peak, and of moving each operand once.
struct Floor {
  /// Comparisons of two feature values that the forward pass needs.
  double terms;
  Comparison comparison = Comparison::multiply;
};
/// Of as many bytes as the first input has.
struct PlainCopy {};
/// Where the build has it, for float32 on the CPU.
struct OpenCvSsim {};
/// The same pass of another operator, on as many of the inputs as it takes.
struct RivalOperator {
  const char* name;
  Operator op;
};
/// What a time is held against.
using Yardstick = std::variant<std::monostate, Floor, PlainCopy, OpenCvSsim, RivalOperator>;

using StridesFor = Dims (*)(const Dims& shape);

inline Dims channels_last_strides(const Dims& shape) {
  return {shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]};
}

/// Its benchmarks are called "family/device/name/type/call".
struct TimedCase {
  std::string family;
  std::string name;
  std::string call;
  Operator op;
  Pass pass = Pass::forward;
  Yardstick yardstick = {};
  /// By default, all that there are.
  std::optional<std::size_t> only_gradient = std::nullopt;
  StridesFor input_strides = dense_strides;  ///< Also of their gradients.
  StridesFor out_strides = dense_strides;
  std::vector<DType> dtypes = {DType::float32, DType::float16};
  bool is_for_gpu_only = false;
};

/// Adds both passes of `op` to the family "operators", in three types.
inline void add_both_passes(std::vector<TimedCase>& cases, const char* name, const Operator& op,
                            Floor floor, StridesFor input_strides = dense_strides) {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    cases.push_back({.family = "operators",
                     .name = name,
                     .call = pass == Pass::forward ? "forward" : "backward",
                     .op = op,
                     .pass = pass,
                     .yardstick = floor,
                     .input_strides = input_strides,
                     .dtypes = {DType::float32, DType::float16, DType::bfloat16}});
  }
}

}  // namespace costvol::test
