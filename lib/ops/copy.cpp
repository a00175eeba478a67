#include <optional>

#include "core/backend.h"
#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/array.h"
#include "kernels/common/strided_copy.h"

namespace costvol {
namespace {

// The bytes from one index of the first axis to the next, if all else is dense. That is the layout
// which the GPU's copy engines move.
std::optional<std::int64_t> row_pitch(const ConstView& view) {
  const Dims dense = dense_strides(view.shape());
  for (int axis = 1; axis < view.rank(); ++axis) {
    if (view.shape()[axis] > 1 && view.strides()[axis] != dense[axis]) return std::nullopt;
  }
  const std::int64_t stride = view.shape()[0] > 1 ? view.strides()[0] : dense[0];
  const bool is_beyond_cuda = view.shape()[0] > 1 && stride > INT32_MAX / size_of(view.dtype());
  if (stride < dense[0] || (is_beyond_cuda && stride != dense[0])) return std::nullopt;
  return stride * size_of(view.dtype());
}

void copy_within_device(const Context& context, const ConstView& from, const View& to) {
  with_backend(context, from.device(), [&](const auto& backend) {
    strided_copy(backend, {from, to});
  });
}

// A side with another layout goes through a dense copy on its own device.
void copy_across_devices(const Context& context, const ConstView& from, const View& to) {
  const auto dense_like = [](const ConstView& view) {
    return Array(view.dtype(), view.shape(), view.device());
  };
  const Array packed_from = row_pitch(from) ? Array() : dense_like(from);
  const Array packed_to = row_pitch(to) ? Array() : dense_like(to);
  if (packed_from) copy_within_device(context, from, packed_from);

  const ConstView source = packed_from ? ConstView(packed_from) : from;
  const View target = packed_to ? View(packed_to) : to;
  gpu::RowTransfer rows{source.data(),
                        *row_pitch(source),
                        target.data(),
                        *row_pitch(target),
                        dense_strides(from.shape())[0] * size_of(from.dtype()),
                        from.shape()[0]};
  if (rows.from_pitch == rows.bytes && rows.to_pitch == rows.bytes) {
    rows.bytes *= rows.count;
    rows.count = 1;
  }
  gpu::transfer(context.device().index, context.stream(), rows);

  if (packed_to) {
    copy_within_device(context, packed_to, to);
    context.synchronize();
  }
}

}  // namespace

void copy(const Context& context, const ConstView& from, const View& to) {
  if (from.rank() == 0) fail("copy: from has no axes; it must have at least one");
  if (from.dtype() != to.dtype() || from.shape() != to.shape()) {
    fail("copy: from is ", to_string(from.dtype()), " ", to_string(from.shape()), " and to is ",
         to_string(to.dtype()), " ", to_string(to.shape()), "; they must be the same");
  }
  require_reachable("copy: from", from, context);
  require_reachable("copy: to", to, context);
  if (element_count(from.shape()) == 0) return;
  require_distinct_elements("copy: to", to);
  if (spans_overlap(from, to)) fail("copy: to overlaps from; they must be separate");

  if (from.device() == to.device()) {
    copy_within_device(context, from, to);
  } else {
    copy_across_devices(context, from, to);
  }
}

Array copy_to(const Context& context, const ConstView& from, Device device) {
  Array result(from.dtype(), from.shape(), device);
  copy(context, from, result);
  return result;
}

Array moved_to(const Context& context, const Array& array, Device device) {
  return !array || array.device() == device ? array : copy_to(context, array, device);
}

}  // namespace costvol
