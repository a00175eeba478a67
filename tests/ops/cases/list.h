// The one list of operators, which serves the tests that all must pass, and the benchmark. Each has
// a file in this folder that makes its entry.
#pragma once

#include <vector>

#include "tests/ops/cases/operator.h"
#include "tests/ops/cases/timed_case.h"

namespace costvol::test {

/// A shape is (N, C, H, W). Each input and result of a test case has the batch as its first axis.
/// An entry may leave out any kind of case.
struct OperatorEntry {
  /// One for each kind of kernel, with results that repeat their bits. The shape is (N, C, 6, 16),
  /// and N may be 0.
  std::vector<Operator> (*small_cases)(const Dims& shape) = nullptr;
  /// Cheap ones for two channels, where one of N, H and W is huge and the others are 1 or 2.
  std::vector<Operator> (*thin_cases)(const Dims& shape) = nullptr;
  /// A batch of one with a large and cheap result, which a test repeats beyond 2^31 elements.
  Operator (*bulky_case)() = nullptr;
  std::vector<TimedCase> (*timed_cases)() = nullptr;
};

OperatorEntry correlation_entry();
OperatorEntry row_pairs_entry();
OperatorEntry lookup_entry();
OperatorEntry ssim_entry();
OperatorEntry warp_entry();
OperatorEntry window_entry();
OperatorEntry networks_entry();

/// The small cases.
std::vector<Operator> each_operator(int channels, int batch = 2);
std::vector<Operator> each_thin_case(const Dims& shape);
std::vector<Operator> each_bulky_case();
std::vector<TimedCase> each_timed_case();

}  // namespace costvol::test
