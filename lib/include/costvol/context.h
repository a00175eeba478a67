// Where work runs: on CPU threads, or on a CUDA device and stream.
#pragma once

#include <functional>
#include <memory>

#include "costvol/error.h"  // Whoever makes a call must be able to catch its errors.
#include "costvol/view.h"

struct CUstream_st;

#pragma GCC visibility push(default)
namespace costvol {

/// The same type as cudaStream_t, without CUDA's headers.
using CudaStream = CUstream_st*;

/// Implement this to run the library on your own threads.
class Executor {
 public:
  virtual ~Executor() = default;

  /// How many jobs can make progress at once; at least 1.
  virtual int concurrency() const = 0;

  /// Calls `job(0)` to `job(count - 1)`, in any order and on any threads, and returns when all have
  /// returned. Jobs do not throw and never wait for each other.
  virtual void run(int count, const std::function<void(int)>& job) = 0;
};

/// Implement this to give operators their temporary memory, say from a framework's own pool.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// At least `bytes`, aligned to 64. The operator drops the pointer before it returns. On a GPU,
  /// its work is then only enqueued on `stream`, so nothing but later work on that stream may reuse
  /// the memory. Throw if there is none.
  virtual std::shared_ptr<void> allocate(Device device, std::int64_t bytes, CudaStream stream) = 0;
};

/// Cheap to make and to copy. Copies share their threads, and the temporary memory that operators
/// leave for the next call; it is freed with the last copy. So keep a context between calls.
class Context {
 public:
  static constexpr int kMaxThreads = 1024;

  /// The library's own threads, started on first use. 0 means one per core available.
  static Context cpu(int threads = 0);
  static Context cpu(std::shared_ptr<Executor> executor);
  /// Work is enqueued on `stream`, whichever device is current. Throws DeviceError with the reason
  /// if the GPU cannot be used. `threads` serve the host's share of the work.
  static Context cuda(int device_index = 0, CudaStream stream = nullptr, int threads = 0);
  /// The same with a stream of its own, which lasts as long as the context's copies.
  static Context cuda_with_own_stream(int device_index = 0, int threads = 0);
  /// The first usable GPU, or else the CPU with `threads`. `choose_gpu` tells why.
  static Context automatic(int threads = 0);

  /// A copy whose operators take their temporary memory from `allocator`.
  Context with_allocator(std::shared_ptr<Allocator> allocator) const;

  Device device() const { return device_; }
  CudaStream stream() const { return stream_; }
  /// The threads for host work. A CUDA context has them too.
  Executor& executor() const { return *executor_; }
  Allocator& allocator() const { return *allocator_; }

  /// Waits for the work on the stream. CPU calls are complete when they return.
  void synchronize() const;

  /// Makes later work of this context wait for what `other` has so far. Like `lead`, it only
  /// enqueues, a CUDA graph can capture it, and on the CPU it does nothing.
  void follow(CudaStream other) const;
  /// Makes later work on `other` wait for what this context has so far.
  void lead(CudaStream other) const;

 private:
  Context(Device device, CudaStream stream, std::shared_ptr<Executor> executor);

  Device device_;
  CudaStream stream_;
  std::shared_ptr<CUstream_st> own_stream_;
  std::shared_ptr<Executor> executor_;
  std::shared_ptr<Allocator> allocator_;
};

}  // namespace costvol
#pragma GCC visibility pop
