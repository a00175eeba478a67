#include "ops/call.h"

#include <cmath>

#include "core/element_type.h"
#include "core/view_checks.h"

namespace costvol::ops {

void require_comparison(const char* caller, Comparison comparison) {
  if (comparison != Comparison::multiply && comparison != Comparison::subtract) {
    fail(caller, ": comparison is ", static_cast<int>(comparison),
         "; it must be multiply or subtract");
  }
}

void require_finite_scale(const char* caller, double scale) {
  if (!std::isfinite(scale)) fail(caller, ": scale is ", scale, "; it must be finite");
}

void require_features(const char* caller, const char* name, const Dims& shape, const char* axes,
                      int batch_axes) {
  if (shape.rank() != 4) {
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

Call::Call(const char* caller, const Context& context, const ConstView& a)
    : caller_(caller), context_(context), a_(a) {
  if (!a) fail(caller, ": a is missing");
  if (!is_float(a.dtype())) {
    fail(caller, ": a is ", to_string(a.dtype()),
         "; it must be float16, bfloat16, float32 or float64");
  }
  if (!is_reachable(a, context)) require_reachable(concat(caller, ": a").c_str(), a, context);
}

void Call::require_input(Operand input, const Dims& shape) const {
  require_input(input, shape, a_.dtype());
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
         ", as a is ", to_string(a_.dtype()));
  }
  if (view.device() != a_.device()) {
    fail(caller_, ": ", name, " is on ", to_string(view.device()), "; it must be on ",
         to_string(a_.device()), ", as a is");
  }
}

void Call::require_output(Operand output, const Dims& shape,
                          std::initializer_list<Operand> inputs) const {
  require_input(output, shape);
  if (!has_distinct_elements(output.view)) {
    require_distinct_elements(concat(caller_, ": ", output.name).c_str(), output.view);
  }
  for (const Operand& input : inputs) {
    if (spans_overlap(output.view, input.view)) {
      fail(caller_, ": ", output.name, " overlaps ", input.name, "; it must be separate");
    }
  }
}

void Call::require_gradients(const View& grad_a, const View& grad_b,
                             std::initializer_list<Operand> inputs) const {
  if (grad_a) require_output({"grad_a", grad_a}, inputs.begin()[0].view.shape(), inputs);
  if (grad_b) require_output({"grad_b", grad_b}, inputs.begin()[1].view.shape(), inputs);
  if (share_elements(grad_a, grad_b)) {
    fail(caller_, ": grad_b overlaps grad_a; it must be separate");
  }
}

std::shared_ptr<void> Call::allocate(std::int64_t bytes) const {
  std::shared_ptr<void> memory =
      context_.allocator().allocate(a_.device(), bytes, context_.stream());
  if (!memory) fail_out_of_memory(a_.device(), bytes);
  if (reinterpret_cast<std::uintptr_t>(memory.get()) % 64 != 0) {
    fail(caller_, ": the allocator's memory is at ", memory.get(), "; it must be aligned to 64");
  }
  return memory;
}

}  // namespace costvol::ops
