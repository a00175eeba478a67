#include "core/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace costvol {
namespace {

// Differs between a process and its children. Asking for the process's number instead would be a
// system call in every stage.
int fork_depth() {
  static std::atomic<int> depth = 0;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, [] { ++depth; }); });
  return depth;
}

void relax_core() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// Where threads wait for atomics to change. A frame's stages follow each other within microseconds,
// and waking a sleeper takes far longer. So a thread spins, then offers its core to others, and
// only then sleeps.
class alignas(kFalseSharingBytes) WaitingRoom {
 public:
  explicit WaitingRoom(bool has_cores_for_all) : spinning_(has_cores_for_all ? 50 : 0) {}

  template <class Condition>
  void wait_until(const Condition& met) {
    if (met()) return;
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    for (Clock::duration waited{}; waited < kAwake; waited = Clock::now() - start) {
      if (waited >= spinning_) std::this_thread::yield();
      for (int i = 0; i < kLooksPerClockReading; ++i) {
        if (met()) return;
        relax_core();
      }
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    signal_.wait(lock, met);
    --sleepers_;
  }

  // Follows the change. Either this sees a sleeper's count, or the sleeper sees the change.
  void wake() {
    if (sleepers_ == 0) return;
    { const std::scoped_lock lock(mutex_); }
    signal_.notify_all();
  }

 private:
  static constexpr std::chrono::microseconds kAwake{500};
  static constexpr int kLooksPerClockReading = 32;

  const std::chrono::microseconds spinning_;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable signal_;
};

// One thread's job in each round. Rounds count from 1.
class alignas(kFalseSharingBytes) Seat {
 public:
  // True for only one caller in a round, and for none that is a round behind.
  bool claim(std::uint64_t round) {
    std::uint64_t seen = state_;
    return seen < 2 * round && state_.compare_exchange_strong(seen, 2 * round);
  }
  void finish(std::uint64_t round) { state_ = 2 * round + 1; }
  bool has_finished(std::uint64_t round) const { return state_ > 2 * round; }

 private:
  std::atomic<std::uint64_t> state_ = 0;
};

}  // namespace

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

// The threads of one process, with all that they share. A round takes no lock: the caller writes
// one word that all helpers watch, and each of those answers in a cache line of its own.
class ThreadPool::Crew {
 public:
  explicit Crew(int threads) : Crew(threads, threads <= available_cores()) {}

  ~Crew() {
    notice_ = kDismissal;
    idle_helpers_.wake();
    for (std::thread& helper : helpers_) helper.join();
  }

  bool belongs_to_this_process() const { return fork_depth_ == fork_depth(); }

  void run(int count, const std::function<void(int)>& job) {
    const std::scoped_lock turn(turn_);
    start_missing_helpers();
    const int seats = std::min(count, static_cast<int>(seats_.size()));
    const std::uint64_t round = notice_ / kSeatLimit + 1;
    job_ = &job;
    count_ = count;
    next_unseated_.store(seats, std::memory_order_relaxed);
    notice_ = round * kSeatLimit + seats;
    idle_helpers_.wake();

    // The caller stands in for helpers that are asleep or have no core, so it waits only for work.
    for (int seat = 0; seat < seats; ++seat) work_at(seat, round);
    for (int seat = 1; seat < seats; ++seat)
      caller_.wait_until([&] { return seats_[seat].has_finished(round); });
  }

 private:
  static constexpr std::uint64_t kSeatLimit = Context::kMaxThreads + 1;
  static constexpr std::uint64_t kDismissal = UINT64_MAX;

  Crew(int threads, bool has_cores_for_all)
      : idle_helpers_(has_cores_for_all), caller_(has_cores_for_all), seats_(threads) {}

  void start_missing_helpers() {
    try {
      while (helpers_.size() + 1 < seats_.size())
        helpers_.emplace_back(
            [this, seat = static_cast<int>(helpers_.size()) + 1] { serve(seat); });
    } catch (const std::exception&) {
      // Short of threads or memory, those that did start take all the jobs, until the next try.
    }
  }

  void work_at(int seat, std::uint64_t round) {
    if (!seats_[seat].claim(round)) return;
    (*job_)(seat);
    if (count_ > std::ssize(seats_)) {
      for (std::int64_t index = next_unseated_++; index < count_; index = next_unseated_++)
        (*job_)(static_cast<int>(index));
    }
    seats_[seat].finish(round);
  }

  void serve(int seat) {
    for (std::uint64_t seen = 0;;) {
      idle_helpers_.wait_until([&] { return notice_ != seen; });
      seen = notice_;
      if (seen == kDismissal) return;
      if (std::cmp_greater_equal(seat, seen % kSeatLimit)) continue;
      work_at(seat, seen / kSeatLimit);
      caller_.wake();
    }
  }

  WaitingRoom idle_helpers_;
  WaitingRoom caller_;
  // The round and its number of seats. What follows it stays put until those have finished.
  std::atomic<std::uint64_t> notice_ = 0;
  const std::function<void(int)>* job_ = nullptr;
  int count_ = 0;
  const int fork_depth_ = fork_depth();
  std::atomic<std::int64_t> next_unseated_ = 0;
  std::vector<Seat> seats_;
  std::vector<std::thread> helpers_;
  alignas(kFalseSharingBytes) std::mutex turn_;
};

ThreadPool::~ThreadPool() {
  Crew* const crew = crew_;
  if (crew != nullptr && crew->belongs_to_this_process()) delete crew;
}

ThreadPool::Crew& ThreadPool::crew() {
  Crew* current = crew_;
  if (current != nullptr && current->belongs_to_this_process()) return *current;
  // A crew inherited through fork has no threads and may hold locks, so it is abandoned untouched.
  auto fresh = std::make_unique<Crew>(threads_);
  return crew_.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

void ThreadPool::run(int count, const std::function<void(int)>& job) {
  if (threads_ > 1 && count > 1) {
    crew().run(count, job);
  } else {
    for (int index = 0; index < count; ++index) job(index);
  }
}

}  // namespace costvol
