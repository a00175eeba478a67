// Where a Python call runs.
#pragma once

#include <memory>

#include "costvol/context.h"

namespace costvol::python {

/// Python names a device by one number: a GPU's index, or -1 for the host.
inline Device device_of(int gpu) { return gpu < 0 ? Device::cpu() : Device::cuda(gpu); }

/// A context that, on a GPU, has a stream of its own. A matcher is tied to one stream, while its
/// callers bring theirs; so it works on this one, between `follow` and `lead`. That also orders
/// calls from different streams, which share the matcher's memory, and a graph can capture it.
class Worker {
 public:
  Worker(int gpu, int threads);

  const Context& context() const { return context_; }

  /// Makes later work here wait for what `stream` has so far.
  void follow(CudaStream stream) const;
  /// Makes later work on `stream` wait for what is here so far.
  void lead(CudaStream stream) const;

 private:
  class OwnStream;

  std::shared_ptr<OwnStream> stream_;
  Context context_;
};

}  // namespace costvol::python
