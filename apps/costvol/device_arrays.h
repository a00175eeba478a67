// The arrays that a frame is matched in.
#pragma once

#include <vector>

#include "costvol/array.h"

namespace costvol::cli {

/// Allocating on a GPU takes longer than matching there, so each frame gets the last one's arrays.
/// Host arrays are always new, as they go on to other threads.
class DeviceArrays {
 public:
  explicit DeviceArrays(Context context) : context_(std::move(context)) {}

  /// Ends the use of all that were made on a GPU.
  void start_frame() { used_ = 0; }

  Array make(DType dtype, const Dims& shape) {
    if (!context_.device().is_cuda()) return {dtype, shape};
    if (used_ == kept_.size()) kept_.emplace_back();
    Array& array = kept_[used_++];
    if (array.dtype() != dtype || array.shape() != shape)
      array = Array(dtype, shape, context_.device());
    return array;
  }

  /// The host array itself on the CPU, or if it is absent.
  Array upload(const Array& host) {
    if (!host || !context_.device().is_cuda()) return host;
    Array array = make(host.dtype(), host.shape());
    copy(context_, host, array);
    return array;
  }

 private:
  Context context_;
  std::vector<Array> kept_;
  std::size_t used_ = 0;
};

}  // namespace costvol::cli
