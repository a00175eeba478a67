// The two back ends. Every kernel has an overload for each, so a pipeline is written once.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

#include "core/gpu.h"
#include "core/memory.h"
#include "costvol/context.h"
#include "costvol/error.h"

namespace costvol {

/// Threads and GPU blocks count their work in an int. Throws if there is more.
int task_count(std::int64_t tasks);

/// Splits a task's number into indices, the fastest first.
class TaskIndex {
 public:
  COSTVOL_HOST_DEVICE explicit TaskIndex(unsigned task) : rest_(task) {}

  COSTVOL_HOST_DEVICE int next(int count) {
    const unsigned index = rest_ % static_cast<unsigned>(count);
    rest_ /= static_cast<unsigned>(count);
    return static_cast<int>(index);
  }
  COSTVOL_HOST_DEVICE int rest() const { return static_cast<int>(rest_); }

 private:
  unsigned rest_;
};

/// Each thread starts on its own part of the indices, the same in every call, so that a row stays
/// in one core's cache from stage to stage. Whoever finishes first helps the others.
class Cpu {
 public:
  explicit Cpu(Executor& executor) : executor_(executor) {}

  int threads() const { return executor_.concurrency(); }

  /// Calls `body(begin, end)` for runs of `grain` indices that together cover [0, count).
  template <class Body>
  void for_ranges(int count, int grain, const Body& body) const {
    share(count, grain, threads(), [&](int begin, int end, int /*worker*/) { body(begin, end); });
  }

  /// Calls `body(y)` for each row.
  template <class Body>
  void for_rows(int height, const Body& body) const {
    share(height, 1, threads(), [&](int y, int /*end*/, int /*worker*/) { body(y); });
  }

  /// As `for_ranges`, and `body` gets an Arena of `worker_bytes` to itself. Fewer threads work if
  /// the scratch cannot serve them all.
  template <class Body>
  void for_ranges(int count, int grain, Scratch scratch, std::int64_t worker_bytes,
                  const Body& body) const {
    const auto workers =
        static_cast<int>(std::min<std::int64_t>(threads(), scratch.bytes / worker_bytes));
    if (workers < 1 && count > 0) throw Error("a kernel was given too little temporary memory");
    share(count, grain, workers, [&](int begin, int end, int worker) {
      body(begin, end, Arena(scratch.data + worker * worker_bytes));
    });
  }

  /// A grain of at most `longest`, which gives all threads about as many runs.
  int even_grain(int count, int longest) const;

 private:
  using RangeBody = std::function<void(int begin, int end, int worker)>;

  template <class Body>
  void share(int count, int grain, int workers, const Body& body) const {
    share_ranges(count, grain, workers, std::cref(body));  // A reference is never allocated.
  }
  void share_ranges(int count, int grain, int workers, const RangeBody& body) const;

  Executor& executor_;
};

/// Its device is current for as long as the value is in use.
struct Cuda {
  CudaStream stream;
};

/// Calls `work` with the back end that can touch memory on `device`.
template <class Work>
void with_backend(const Context& context, [[maybe_unused]] Device device, const Work& work) {
#if COSTVOL_WITH_CUDA
  if (device.is_cuda()) {
    const gpu::DeviceScope scope(device.index);
    work(Cuda{context.stream()});
    return;
  }
#endif
  work(Cpu(context.executor()));
}

}  // namespace costvol
