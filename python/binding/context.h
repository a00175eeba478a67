// Where a Python call runs.
#pragma once

#include "costvol/context.h"

namespace costvol::python {

/// Python names a device by one number: a GPU's index, or -1 for the host.
inline Device device_of(int gpu) { return gpu < 0 ? Device::cpu() : Device::cuda(gpu); }

/// The context of a matcher, which on a GPU has a stream of its own. A matcher is tied to one
/// stream, while its callers bring theirs; so it works between `follow` and `lead`. That also
/// orders calls from different streams, which share the matcher's memory.
class Worker {
 public:
  Worker(int gpu, int threads)
      : context_(gpu < 0 ? Context::cpu(threads) : Context::cuda_with_own_stream(gpu, threads)) {}

  const Context& context() const { return context_; }

 private:
  Context context_;
};

}  // namespace costvol::python
