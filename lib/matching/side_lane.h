// Lets short, independent work run beside a matcher's main work.
#pragma once

#include "core/backend.h"

namespace costvol::matching {

/// For work that is independent for longer than a call. On a GPU it has a stream of its own.
inline Context twin_of(const Context& context) {
  if (!context.device().is_cuda()) return context;
  return Context::cuda_with_own_stream(context.device().index, context.executor().concurrency());
}

/// On a GPU it is a second stream, which a graph captures as a branch. A CPU is busy as it is, and
/// takes the work in turn.
class SideLane {
 public:
  explicit SideLane(const Context& context) {
    if (context.device().is_cuda()) stream_ = gpu::make_stream(device_ = context.device().index);
  }

  /// The back end for work that may start after what `main` has so far.
  static Cpu fork(const Cpu& main) { return main; }
  Cuda fork(const Cuda& main) const {
    gpu::order(device_, main.stream, stream_.get());
    return {stream_.get()};
  }

  /// Makes `main` wait for that work.
  static void join(const Cpu& /*main*/) {}
  void join(const Cuda& main) const { gpu::order(device_, stream_.get(), main.stream); }

 private:
  int device_ = 0;
  std::shared_ptr<CUstream_st> stream_;
};

}  // namespace costvol::matching
