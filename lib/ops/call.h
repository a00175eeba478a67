// One call of an operator: the checks that all of them make, and their way to a back end.
#pragma once

#include <initializer_list>

#include "core/backend.h"
#include "core/message.h"
#include "costvol/operands.h"

namespace costvol::ops {

/// Keeps the kernels' index arithmetic within an int.
inline constexpr int kMaxAxisSize = 1 << 27;

struct Operand {
  const char* name;
  const ConstView& view;
};

/// An enumerator must lie between the first, which is 0, and `last`. `names` lists them all.
template <class Enum>
void require_choice(const char* caller, const char* name, Enum value, Enum last,
                    const char* names) {
  if (value < Enum{} || value > last) {
    fail(caller, ": ", name, " is ", static_cast<int>(value), "; it must be ", names);
  }
}

void require_finite(const char* caller, const char* name, double value);
void require_comparison(const char* caller, Comparison comparison);
void require_finite_scale(const char* caller, double scale);

/// `shape` must have `rank` axes, which `axes` names. Only the first `batch_axes` may be empty.
void require_features(const char* caller, const char* name, const Dims& shape, const char* axes,
                      int batch_axes = 1, int rank = 4);

class Call {
 public:
  enum class Takes { floats, any_type };

  /// The first operand sets the type and the device for all others.
  Call(const char* caller, const Context& context, Operand first, Takes takes = Takes::floats);
  Call(const char* caller, const Context& context, const ConstView& a)
      : Call(caller, context, Operand{"a", a}) {}

  void require_input(Operand input, const Dims& shape) const;
  void require_input(Operand input, const Dims& shape, DType dtype) const;
  void require_output(Operand output, const Dims& shape,
                      std::initializer_list<Operand> inputs) const;
  void require_output(Operand output, const Dims& shape, DType dtype,
                      std::initializer_list<Operand> inputs) const;
  /// For two outputs, which may be absent, and may interleave.
  void require_separate(Operand output, Operand other) const;
  /// Each may be absent. `inputs` starts with `a` and `b`.
  void require_gradients(const View& grad_a, const View& grad_b,
                         std::initializer_list<Operand> inputs) const;

  /// The same with names of their own.
  void require_gradients(Operand first, Operand second,
                         std::initializer_list<Operand> inputs) const;

  /// Runs the steps of an operator that is written for lanes.
  template <class... Steps>
  void run_steps(const Steps&... steps) const {
    on_backend([&](const auto& backend) { (run(backend, first_.view.dtype(), steps), ...); });
  }
  /// Runs a job whose steps and temporary memory differ between the back ends.
  template <class Job>
  void run_job(const Job& job) const {
    on_backend([&](const auto& backend) {
      with_scratch(scratch_bytes(backend, job),
                   [&](Scratch scratch) { run(backend, job, scratch); });
    });
  }
  /// Calls `work` with a `Layout` of temporary memory.
  template <class Layout, class Work, class... Arguments>
  void with_memory(const Work& work, const Arguments&... arguments) const {
    on_backend([&](const auto& /*backend*/) {
      with_scratch(bytes_for<Layout>(arguments...), [&](Scratch scratch) {
        Arena arena(scratch.data);
        work(Layout(arena, arguments...));
      });
    });
  }

  template <class Work>
  void on_backend(const Work& work) const {
    with_backend(context_, first_.view.device(), work);
  }

  /// Calls `work` with temporary memory, from within `on_backend`.
  template <class Work>
  void with_scratch(std::int64_t bytes, const Work& work) const {
    const std::shared_ptr<void> memory = bytes > 0 ? allocate(bytes) : nullptr;
    work(Scratch{static_cast<std::uint8_t*>(memory.get()), bytes});
  }

 private:
  std::shared_ptr<void> allocate(std::int64_t bytes) const;

  const char* caller_;
  const Context& context_;
  Operand first_;
};

}  // namespace costvol::ops
