// Work on other threads, while this one computes.
#pragma once

#include <future>
#include <memory>
#include <utility>

namespace costvol::cli {

/// Starts `job` on a thread of its own; if none can be started, whoever waits for it runs it. What
/// the job holds is released when it ends, and the future waits for that when it is destroyed.
template <class Job>
auto in_background(Job job) {
  // A failed start of a thread would take a moved job with it.
  const auto run = [kept = std::make_shared<Job>(std::move(job))] {
    Job own = std::move(*kept);
    return own();
  };
  return std::async(std::launch::async | std::launch::deferred, run);
}

/// `read()` gives an optional item, and nothing at the end. `compute(item)` changes it on the
/// calling thread, and `write(item)` consumes it. Each sees the items in order, and at most three
/// exist at once. An exception from any of them ends the run, after the items before it have been
/// written.
template <class Read, class Compute, class Write>
void run_overlapped(const Read& read, const Compute& compute, const Write& write) {
  std::future<void> written;
  auto next = in_background(read);
  while (auto item = next.get()) {
    next = in_background(read);
    compute(*item);
    if (written.valid()) written.get();
    written = in_background([&write, done = std::move(*item)] { write(done); });
  }
  if (written.valid()) written.get();
}

}  // namespace costvol::cli
