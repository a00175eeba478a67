#include "core/thread_pool.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace costvol {
namespace {

// A frame's stages follow each other within microseconds, and waking a sleeper takes far longer.
template <class Condition>
void spin_briefly_until(Condition met) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (!met() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

}  // namespace

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

// The threads of one process, with all that they share.
class ThreadPool::Crew {
 public:
  explicit Crew(int helpers) : wanted_helpers_(helpers) {}

  ~Crew() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    work_posted_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  bool belongs_to_this_process() const { return process_ == getpid(); }

  void run(int count, const std::function<void(int)>& job) {
    const std::scoped_lock turn(turn_);
    start_missing_helpers();
    std::unique_lock lock(mutex_);
    job_ = &job;
    unclaimed_ = count;
    unfinished_ = count;
    work_posted_.notify_all();
    take_jobs(lock);
    wait(lock, work_done_, [this] { return unfinished_ == 0; });
  }

 private:
  void start_missing_helpers() {
    try {
      while (std::ssize(helpers_) < wanted_helpers_) helpers_.emplace_back([this] { serve(); });
    } catch (const std::exception&) {
      // Short of threads or memory, those that did start take all the jobs, until the next try.
    }
  }

  template <class Condition>
  static void wait(std::unique_lock<std::mutex>& lock, std::condition_variable& signal,
                   Condition met) {
    lock.unlock();
    spin_briefly_until(met);
    lock.lock();
    signal.wait(lock, met);
  }

  void take_jobs(std::unique_lock<std::mutex>& lock) {
    while (unclaimed_ > 0) {
      const int index = --unclaimed_;
      const std::function<void(int)>& job = *job_;
      lock.unlock();
      job(index);
      lock.lock();
      if (--unfinished_ == 0) work_done_.notify_one();
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      take_jobs(lock);
      wait(lock, work_posted_, [this] { return unclaimed_ > 0 || stopping_; });
    }
  }

  const pid_t process_ = getpid();
  const int wanted_helpers_;
  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable work_posted_;
  std::condition_variable work_done_;
  // Written under mutex_. The atomics are also read without it, while spinning.
  const std::function<void(int)>* job_ = nullptr;
  std::atomic<int> unclaimed_ = 0;
  std::atomic<int> unfinished_ = 0;
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> helpers_;
};

ThreadPool::~ThreadPool() {
  Crew* const crew = crew_;
  if (crew != nullptr && crew->belongs_to_this_process()) delete crew;
}

ThreadPool::Crew& ThreadPool::crew() {
  Crew* current = crew_;
  if (current != nullptr && current->belongs_to_this_process()) return *current;
  // A crew inherited through fork has no threads and may hold locks, so it is abandoned untouched.
  auto fresh = std::make_unique<Crew>(threads_ - 1);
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
