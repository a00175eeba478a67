// Frames in flight and batches, for the matchers and the depth pipeline.
#include <variant>

#include "arrays.h"
#include "costvol/depth.h"
#include "costvol/flow.h"
#include "costvol/message.h"
#include "costvol/queue.h"
#include "stereo_options.h"

namespace costvol::python {
namespace {

View item_of(const View& batch, std::int64_t index) {
  Dims shape;
  Dims strides;
  for (int axis = 1; axis < batch.rank(); ++axis) {
    shape.push_back(batch.shape()[axis]);
    strides.push_back(batch.strides()[axis]);
  }
  return {batch.slice(0, index, index + 1).data(), batch.dtype(), shape, strides, batch.device()};
}

void check_batch(const char* name, const View& batch, const View& first) {
  if (batch.rank() < 3 || batch.shape()[0] != first.shape()[0]) {
    fail("match_batch: ", name, " has shape ", to_string(batch.shape()),
         "; all must start with (pairs, height, width), and have as many pairs");
  }
}

// Python asks a queue for one result.
StereoOutputs outputs_for(const FrameQueue<StereoMatcher>& /*any*/, const View& result,
                          const View& health) {
  return {result, {}, {}, health_in(health)};
}
FlowOutputs outputs_for(const FrameQueue<FlowMatcher>& /*any*/, const View& result,
                        const View& /*health*/) {
  return {result, {}, {}};
}
DepthOutputs outputs_for(const FrameQueue<DepthPipeline>& /*any*/, const View& result,
                         const View& health) {
  return {.depth = result, .health = health_in(health)};
}

class AnyQueue {
 public:
  /// A limit of 0 leaves the default.
  template <class Engine>
  AnyQueue(const Engine& engine, int frames, std::int64_t limit)
      : queue_(FrameQueue(engine, {frames, limit > 0 ? limit : QueueOptions().memory_limit})) {}

  void push(const Tensor& first, const Tensor& second, const Tensor& result, const Tensor& health) {
    std::visit(
        [&](auto& queue) {
          queue.push({first, second, outputs_for(queue, result, health)});
        },
        queue_);
  }

  void pop() {
    std::visit([](auto& queue) { queue.pop(); }, queue_);
  }

  void run_batch(const Tensor& first, const Tensor& second, const Tensor& result) {
    check_batch("the first batch", first, first);
    check_batch("the second batch", second, first);
    check_batch("out", result, first);
    std::visit(
        [&]<class Queue>(Queue& queue) {
          std::vector<typename Queue::Frame> frames;
          frames.reserve(first.shape()[0]);
          for (std::int64_t i = 0; i < first.shape()[0]; ++i) {
            frames.push_back({item_of(first, i), item_of(second, i),
                              outputs_for(queue, item_of(result, i), {})});
          }
          queue.run_batch(frames);
        },
        queue_);
  }

  bool is_full() const {
    return std::visit([](const auto& queue) { return queue.is_full(); }, queue_);
  }

  std::int64_t memory_bytes() const {
    return std::visit([](const auto& queue) { return queue.memory_bytes(); }, queue_);
  }

 private:
  std::variant<FrameQueue<StereoMatcher>, FrameQueue<FlowMatcher>, FrameQueue<DepthPipeline>>
      queue_;
};

}  // namespace

void bind_queues(nb::module_& module) {
  nb::class_<AnyQueue>(module, "Queue")
      .def(nb::init<const StereoMatcher&, int, std::int64_t>(), WithoutGil())
      .def(nb::init<const FlowMatcher&, int, std::int64_t>(), WithoutGil())
      .def(nb::init<const DepthPipeline&, int, std::int64_t>(), WithoutGil())
      .def("push", &AnyQueue::push, WithoutGil())
      .def("pop", &AnyQueue::pop, WithoutGil())
      .def("run_batch", &AnyQueue::run_batch, WithoutGil())
      .def("is_full", &AnyQueue::is_full)
      .def("memory_bytes", &AnyQueue::memory_bytes);
}

}  // namespace costvol::python
