#include "ops/call.h"

#include <cmath>

#include "core/element_type.h"
#include "core/view_checks.h"

namespace costvol::ops {

void require_finite(const char* caller, const char* name, double value) {
  if (!std::isfinite(value)) fail(caller, ": ", name, " is ", value, "; it must be finite");
}

void require_comparison(const char* caller, Comparison comparison) {
  require_choice(caller, "comparison", comparison, Comparison::subtract, "multiply or subtract");
}

void require_finite_scale(const char* caller, double scale) {
  require_finite(caller, "scale", scale);
}

void require_features(const char* caller, const char* name, const Dims& shape, const char* axes,
                      int batch_axes, int rank) {
  if (shape.rank() != rank) {
    fail(caller, ": ", name, " has shape ", to_string(shape), "; it must be ", axes);
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int least = axis < batch_axes ? 0 : 1;
    if (shape[axis] < least || shape[axis] > kMaxAxisSize) {
      fail(caller, ": ", name, " has shape ", to_string(shape), "; axis ", axis, " must be from ",
           least, " to ", kMaxAxisSize);
    }
  }
}

Call::Call(const char* caller, const Context& context, Operand first, Takes takes)
    : caller_(caller), context_(context), first_(first) {
  const auto& [name, view] = first;
  if (!view) fail(caller, ": ", name, " is missing");
  if (takes == Takes::floats && !is_float(view.dtype())) {
    fail(caller, ": ", name, " is ", to_string(view.dtype()),
         "; it must be float16, bfloat16, float32 or float64");
  }
  if (!is_reachable(view, context)) {
    require_reachable(concat(caller, ": ", name).c_str(), view, context);
  }
}

void Call::require_input(Operand input, const Dims& shape) const {
  require_input(input, shape, first_.view.dtype());
}

void Call::require_input(Operand input, const Dims& shape, DType dtype) const {
  const auto& [name, view] = input;
  if (!view) fail(caller_, ": ", name, " is missing");
  if (view.shape() != shape) {
    fail(caller_, ": ", name, " has shape ", to_string(view.shape()), "; it must be ",
         to_string(shape));
  }
  if (view.dtype() != dtype) {
    fail(caller_, ": ", name, " is ", to_string(view.dtype()), "; it must be ", to_string(dtype),
         ", as ", first_.name, " is ", to_string(first_.view.dtype()));
  }
  if (view.device() != first_.view.device()) {
    fail(caller_, ": ", name, " is on ", to_string(view.device()), "; it must be on ",
         to_string(first_.view.device()), ", as ", first_.name, " is");
  }
}

void Call::require_output(Operand output, const Dims& shape,
                          std::initializer_list<Operand> inputs) const {
  require_output(output, shape, first_.view.dtype(), inputs);
}

void Call::require_output(Operand output, const Dims& shape, DType dtype,
                          std::initializer_list<Operand> inputs) const {
  require_input(output, shape, dtype);
  if (!has_distinct_elements(output.view)) {
    require_distinct_elements(concat(caller_, ": ", output.name).c_str(), output.view);
  }
  for (const Operand& input : inputs) {
    if (spans_overlap(output.view, input.view)) {
      fail(caller_, ": ", output.name, " overlaps ", input.name, "; it must be separate");
    }
  }
}

void Call::require_separate(Operand output, Operand other) const {
  if (share_elements(output.view, other.view)) {
    fail(caller_, ": ", output.name, " overlaps ", other.name, "; it must be separate");
  }
}

void Call::require_gradients(const View& grad_a, const View& grad_b,
                             std::initializer_list<Operand> inputs) const {
  require_gradients({"grad_a", grad_a}, {"grad_b", grad_b}, inputs);
}

void Call::require_gradients(Operand first, Operand second,
                             std::initializer_list<Operand> inputs) const {
  if (first.view) require_output(first, inputs.begin()[0].view.shape(), inputs);
  if (second.view) require_output(second, inputs.begin()[1].view.shape(), inputs);
  require_separate(second, first);
}

std::shared_ptr<void> Call::allocate(std::int64_t bytes) const {
  std::shared_ptr<void> memory =
      context_.allocator().allocate(first_.view.device(), bytes, context_.stream());
  if (!memory) fail_out_of_memory(first_.view.device(), bytes);
  if (reinterpret_cast<std::uintptr_t>(memory.get()) % 64 != 0) {
    fail(caller_, ": the allocator's memory is at ", memory.get(), "; it must be aligned to 64");
  }
  return memory;
}

}  // namespace costvol::ops
