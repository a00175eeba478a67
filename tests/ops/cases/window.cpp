#include "costvol/window.h"

#include "tests/ops/cases/list.h"

namespace costvol::test {
namespace {

std::vector<TimedCase> timed_windows() {
  std::vector<TimedCase> cases;
  const auto add = [&](const char* name, const Dims& shape, const WindowOptions& options) {
    const Operator op{
        concat("window_partition ", to_string(shape)),
        {{"features", shape}},
        window_partition_shape(shape, options),
        [=](auto& context, auto& in, auto& out) { window_partition(context, in[0], out, options); },
        [=](auto& context, auto& /*in*/, auto& grad_out, auto& grad) {
          window_merge(context, grad_out, grad[0], options);
        },
        nullptr};
    cases.push_back({"window", name, "partition", op, Pass::forward, PlainCopy()});
    cases.push_back({"window", name, "merge", op, Pass::backward, PlainCopy()});
  };
  add("swin", {192, 56, 56, 96}, {7, 3});
  add("wide", {8, 96, 320, 128}, {8, 4});
  add("padded", {8, 94, 311, 100}, {{12, 5}, {-6, 2}});
  return cases;
}

}  // namespace

// The windows move bits of any type and do not keep the batch's axis, so their tests are their own.
OperatorEntry window_entry() { return {.timed_cases = timed_windows}; }

}  // namespace costvol::test
