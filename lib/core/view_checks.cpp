#include "core/view_checks.h"

#include <algorithm>
#include <cstdlib>

#include "core/message.h"
#include "costvol/field.h"

namespace costvol {
namespace {

struct AddressRange {
  std::intptr_t begin;
  std::intptr_t end;
};

AddressRange span_of(const ConstView& view) {
  const auto first = reinterpret_cast<std::intptr_t>(view.data());
  AddressRange span{first, first + size_of(view.dtype())};
  for (int axis = 0; axis < view.rank(); ++axis) {
    const std::int64_t reach =
        (view.shape()[axis] - 1) * view.strides()[axis] * size_of(view.dtype());
    (reach < 0 ? span.begin : span.end) += reach;
  }
  return span;
}

}  // namespace

bool is_reachable(const ConstView& view, const Context& context) {
  return !view.device().is_cuda() || view.device() == context.device();
}

void require_reachable(const char* name, const ConstView& view, const Context& context) {
  if (!is_reachable(view, context)) {
    fail(name, " is on ", to_string(view.device()), ", which a context on ",
         to_string(context.device()), " cannot reach");
  }
}

void require_host(const char* name, const ConstView& view) {
  if (view.device().is_cuda()) {
    fail(name, " is on ", to_string(view.device()), "; it must be in host memory");
  }
}

void require_flow_field(const char* name, const ConstView& view) {
  if (!view) fail(name, " is missing");
  if (view.dtype() != DType::float32 || view.rank() != 3 || view.shape()[2] != 2) {
    fail(name, " is ", to_string(view.dtype()), " ", to_string(view.shape()),
         "; it must be float32 (height, width, 2)");
  }
}

void require_float_map(const char* name, const ConstView& view) {
  if (!view) fail(name, " is missing");
  if (view.dtype() != DType::float32 || view.rank() != 2) {
    fail(name, " is ", to_string(view.dtype()), " ", to_string(view.shape()),
         "; it must be float32 (height, width)");
  }
}

void require_field(const char* name, const ConstView& field) {
  is_flow(field) ? require_flow_field(name, field) : require_float_map(name, field);
  require_host(name, field);
}

void require_cloud(const char* name, const ConstView& view) {
  const std::int64_t floats = view.rank() == 3 ? view.shape()[2] : 0;
  if (view.dtype() != DType::float32 || (floats != 3 && floats != 4 && floats != 8)) {
    fail(name, " is ", to_string(view.dtype()), " ", to_string(view.shape()),
         "; it must be float32 (height, width, floats), with 3, 4 or 8 floats a point");
  }
}

bool has_distinct_elements(const ConstView& output) {
  if (element_count(output.shape()) == 0) return true;
  // Each axis must step over everything that the axes with smaller strides cover.
  for (int axis = 0; axis < output.rank(); ++axis) {
    const std::int64_t stride = std::abs(output.strides()[axis]);
    std::int64_t covered = 0;
    for (int inner = 0; inner < output.rank(); ++inner) {
      const std::int64_t inner_stride = std::abs(output.strides()[inner]);
      if (inner != axis && inner_stride <= stride) {
        covered += (output.shape()[inner] - 1) * inner_stride;
      }
    }
    if (output.shape()[axis] > 1 && stride <= covered) return false;
  }
  return true;
}

void require_distinct_elements(const char* name, const ConstView& output) {
  if (!has_distinct_elements(output)) {
    fail(name, " has shape ", to_string(output.shape()), " and strides ",
         to_string(output.strides()), "; an output's elements must not overlap");
  }
}

bool spans_overlap(const ConstView& a, const ConstView& b) {
  if (!a || !b || a.device() != b.device()) return false;
  if (element_count(a.shape()) == 0 || element_count(b.shape()) == 0) return false;
  const AddressRange first = span_of(a);
  const AddressRange second = span_of(b);
  return first.begin < second.end && second.begin < first.end;
}

bool share_elements(const ConstView& a, const ConstView& b) {
  if (!spans_overlap(a, b)) return false;
  if (a.dtype() != b.dtype() || a.strides() != b.strides() || a.rank() == Dims::kMaxRank) {
    return true;
  }
  // The two are then within one view that has an axis more.
  Dims shape{2};
  Dims strides{(span_of(b).begin - span_of(a).begin) / size_of(a.dtype())};
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.strides()[axis] < 0) return true;
    shape.push_back(std::max(a.shape()[axis], b.shape()[axis]));
    strides.push_back(a.strides()[axis]);
  }
  return !has_distinct_elements({a.data(), a.dtype(), shape, strides});
}

}  // namespace costvol
