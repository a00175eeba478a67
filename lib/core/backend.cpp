#include "core/backend.h"

#include <array>
#include <exception>

#include "core/message.h"
#include "core/thread_pool.h"

namespace costvol {
namespace {

struct Tasks {
  int begin;
  int end;
};

// The tasks that one worker starts on. It takes them from the front, and helpers from the back.
class alignas(kFalseSharingBytes) Portion {
 public:
  void assign(Tasks tasks) { left_.store(pack(tasks), std::memory_order_relaxed); }

  // A quarter of what is left: few claims at first, and an even finish.
  Tasks claim(bool from_front) {
    std::uint64_t seen = left_.load(std::memory_order_relaxed);
    while (true) {
      const auto begin = static_cast<int>(seen >> 32);
      const auto end = static_cast<int>(seen & UINT32_MAX);
      if (begin == end) return {};
      const int count = std::max(1, (end - begin) / 4);
      const int cut = from_front ? begin + count : end - count;
      const Tasks front{begin, cut};
      const Tasks back{cut, end};
      if (left_.compare_exchange_weak(seen, pack(from_front ? back : front),
                                      std::memory_order_relaxed))
        return from_front ? front : back;
    }
  }

 private:
  static std::uint64_t pack(Tasks tasks) {
    return static_cast<std::uint64_t>(tasks.begin) << 32 | static_cast<std::uint64_t>(tasks.end);
  }

  std::atomic<std::uint64_t> left_;
};

}  // namespace

int task_count(std::int64_t tasks) {
  constexpr std::int64_t kMostTasks = INT32_MAX - Context::kMaxThreads;
  if (tasks > kMostTasks) {
    fail("the work has ", tasks, " pieces; it must have at most ", kMostTasks,
         ", so split the batch");
  }
  return static_cast<int>(tasks);
}

int Cpu::even_grain(int count, int longest) const {
  return even_part(std::max(1, divide_up(count, threads())), longest);
}

void Cpu::share_ranges(int count, int grain, int workers, const RangeBody& body) const {
  constexpr int kMostPortions = 64;  // They lie on the stack. More workers share them.
  const int tasks = divide_up(count, grain);
  workers = std::min(workers, tasks);
  const int portion_count = std::min(workers, kMostPortions);
  std::array<Portion, kMostPortions> portions;
  const auto start_of = [&](std::int64_t portion) {
    return static_cast<int>(tasks * portion / portion_count);
  };
  for (int i = 0; i < portion_count; ++i) portions[i].assign({start_of(i), start_of(i + 1)});

  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const auto job = [&, count, grain, workers, portion_count](int worker) {
    const auto own = static_cast<int>(std::int64_t{worker} * portion_count / workers);
    try {
      for (int i = 0; i < portion_count; ++i) {
        Portion& portion = portions[own + i - (own + i < portion_count ? 0 : portion_count)];
        for (Tasks run = portion.claim(i == 0); run.begin < run.end; run = portion.claim(i == 0)) {
          for (int task = run.begin; task < run.end; ++task) {
            const int begin = task * grain;
            body(begin, begin + std::min(grain, count - begin), worker);
          }
        }
      }
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  executor_.run(workers, std::cref(job));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace costvol
