#include "tests/ops/cases/list.h"

#include <type_traits>
#include <utility>

namespace costvol::test {
namespace {

std::vector<OperatorEntry> operator_entries() {
  return {correlation_entry(), row_pairs_entry(), lookup_entry(),  ssim_entry(),
          warp_entry(),        window_entry(),    networks_entry()};
}

template <class MakeCases, class... Arguments>
auto from_each_entry(MakeCases OperatorEntry::*make, const Arguments&... arguments) {
  std::invoke_result_t<MakeCases, Arguments...> all;
  for (const OperatorEntry& entry : operator_entries()) {
    if (entry.*make == nullptr) continue;
    for (auto& one : (entry.*make)(arguments...)) all.push_back(std::move(one));
  }
  return all;
}

}  // namespace

std::vector<Operator> each_operator(int channels, int batch) {
  return from_each_entry(&OperatorEntry::small_cases, Dims{batch, channels, 6, 16});
}

std::vector<Operator> each_thin_case(const Dims& shape) {
  return from_each_entry(&OperatorEntry::thin_cases, shape);
}

std::vector<Operator> each_bulky_case() {
  std::vector<Operator> all;
  for (const OperatorEntry& entry : operator_entries()) {
    if (entry.bulky_case != nullptr) all.push_back(entry.bulky_case());
  }
  return all;
}

std::vector<TimedCase> each_timed_case() { return from_each_entry(&OperatorEntry::timed_cases); }

}  // namespace costvol::test
