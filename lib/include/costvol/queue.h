// Keeps a GPU busy with several frames at once: one camera's in a row, or a batch.
//
//   costvol::FrameQueue queue(matcher);
//   for (int i = 0; camera.read(left, right); ++i) {
//     while (queue.is_full()) use(queue.pop().disparity);
//     queue.push({left, right, {maps[i % 4]}});
//   }
//   while (queue.size() > 0) use(queue.pop().disparity);
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "costvol/array.h"

#pragma GCC visibility push(default)
namespace costvol {

struct QueueOptions {
  static constexpr int kMaxFrames = 64;

  /// The most that are in flight. Each has working memory of its own.
  int frames = 4;
  /// Fewer are in flight if their working memory would add up to more bytes, but always one.
  std::int64_t memory_limit = std::int64_t{2} << 30;
  /// The GPU reads pinned images where they lie, which spares a copy. They must then stay as they
  /// are until their frame is popped.
  bool borrows_images = false;
  /// Kernels work on pinned memory itself, with no transfer. Unset, they do if the GPU shares the
  /// host's memory, as a Jetson's does.
  std::optional<bool> maps_host_memory = std::nullopt;

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// `Engine` is StereoMatcher, FlowMatcher or DepthPipeline. Use a queue from one thread at a time.
///
/// Each frame gets the bits that the engine gives it alone. On a GPU, the frames' uploads, kernels
/// and downloads overlap. Views may be on either side; outputs from `Array::pinned` spare a copy.
/// Once each place has had two frames of a kind, more of them allocate nothing. On the CPU, `push`
/// does the work itself.
template <class Engine>
class FrameQueue {
 public:
  using Outputs = typename Engine::Outputs;  // NOLINT(*-redundant-typename): C++17 needs it.

  struct Frame {
    ConstView first;  ///< Or the left image.
    ConstView second;
    Outputs outputs;
  };

  /// It works with twins of `engine`, and orders work on GPU views with that one's stream.
  explicit FrameQueue(const Engine& engine, const QueueOptions& options = {});
  /// Waits for the frames in flight, whose outputs then mean nothing.
  ~FrameQueue();
  FrameQueue(FrameQueue&& other) noexcept;
  FrameQueue& operator=(FrameQueue&& other) noexcept;

  /// Starts a frame. Its images are yours again at once, and its outputs when it is popped. It
  /// throws if the queue is full, or as the engine would, and the frame is then left out.
  void push(const Frame& frame);
  /// Ends the oldest frame and gives its outputs back. It waits, unless all its views are on the
  /// GPU: then later work on the stream finds them written.
  Outputs pop();

  /// Pushes and pops all of them; the queue must be empty. With all views on the GPU it only
  /// enqueues, and after one such call a CUDA graph can capture the next.
  void run_batch(const std::vector<Frame>& frames);

  /// The frames that have been pushed and not popped.
  int size() const;
  bool is_full() const;
  /// The twins' memory and the buffers, in bytes.
  std::int64_t memory_bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace costvol
#pragma GCC visibility pop
