// The library's own executor. It is small so that a host process gets no second OpenMP runtime.
#pragma once

#include <atomic>

#include "costvol/context.h"

namespace costvol {

/// What different threads write lies this far apart, as cores fetch cache lines in pairs.
inline constexpr int kFalseSharingBytes = 128;

/// The cores that this process may run on.
int available_cores();

/// The calling thread works too, so `threads` - 1 are started, on first use and again after a fork.
/// Job i runs on thread i, unless that comes late. Calls from several threads take turns.
class ThreadPool final : public Executor {
 public:
  explicit ThreadPool(int threads) : threads_(threads) {}
  ~ThreadPool() override;

  int concurrency() const override { return threads_; }
  void run(int count, const std::function<void(int)>& job) override;

 private:
  class Crew;
  Crew& crew();

  int threads_;
  std::atomic<Crew*> crew_ = nullptr;
};

}  // namespace costvol
