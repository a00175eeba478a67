// Owned memory, for callers who have no array type of their own.
#pragma once

#include <memory>

#include "costvol/context.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// A dense row-major array in host or GPU memory. It is a View, so it goes wherever one does.
/// Copies share their memory, as views do; it is freed with the last of them.
class Array : public View {
 public:
  Array() = default;
  /// The elements start uninitialised.
  Array(DType dtype, const Dims& shape, Device device = {});

  /// In host memory that the context's GPU reads and writes with no help from the CPU. For a CPU
  /// context it is ordinary memory.
  static Array pinned(const Context& context, DType dtype, const Dims& shape);

 private:
  Array(std::shared_ptr<void> memory, DType dtype, const Dims& shape, Device device);

  std::shared_ptr<void> memory_;
};

/// Copies between views of one shape and type, with any strides. A copy between the host and a GPU
/// is complete on return; one within a GPU is only enqueued.
void copy(const Context& context, const ConstView& from, const View& to);

/// A new dense copy of `from` on `device`.
Array copy_to(const Context& context, const ConstView& from, Device device);

/// The array itself if it is absent or on `device` already, and else a copy there.
Array moved_to(const Context& context, const Array& array, Device device);

}  // namespace costvol
#pragma GCC visibility pop
