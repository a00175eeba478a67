// Reads the next item and writes the last while the current one is computed.
#pragma once

#include <future>
#include <memory>
#include <utility>

namespace costvol::cli {

/// `read()` gives an optional item, and nothing at the end. `compute(item)` changes it on the
/// calling thread, and `write(item)` consumes it. Each sees the items in order, and at most three
/// exist at once. An exception from any of them ends the run, after the items before it have been
/// written.
template <class Read, class Compute, class Write>
void run_overlapped(const Read& read, const Compute& compute, const Write& write) {
  // Where no thread can be started, the stages take turns.
  constexpr auto kPolicy = std::launch::async | std::launch::deferred;
  std::future<void> written;
  auto next = std::async(kPolicy, read);
  while (auto item = next.get()) {
    next = std::async(kPolicy, read);
    compute(*item);
    if (written.valid()) written.get();
    // A failed start of a thread would take a moved argument with it, and leave an empty item.
    const auto kept = std::make_shared<const decltype(item)>(std::move(item));
    const auto job = [&write, kept] { write(**kept); };
    written = std::async(kPolicy, job);
  }
  if (written.valid()) written.get();
}

}  // namespace costvol::cli
