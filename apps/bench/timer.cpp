#include "timer.h"

#include <algorithm>
#include <chrono>

#if COSTVOL_WITH_CUDA
#include <cuda_runtime_api.h>

#include "core/gpu.h"
#include "costvol/array.h"
#endif

namespace costvol::bench {
namespace {

class ClockTimer final : public Timer {
 public:
  void start() override {
    laps_.clear();
    last_ = Clock::now();
  }
  void lap() override {
    const Clock::time_point now = Clock::now();
    laps_.push_back(std::chrono::duration<double>(now - last_).count());
    last_ = now;
  }
  std::vector<double> laps() override { return laps_; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_;
  std::vector<double> laps_;
};

#if COSTVOL_WITH_CUDA
class EventTimer final : public Timer {
 public:
  explicit EventTimer(const Context& context)
      : context_(context), cache_filler_(DType::uint8, {kFillerBytes}, context.device()) {}
  ~EventTimer() override {
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
  }

  void start() override {
    gpu::check(cudaMemsetAsync(cache_filler_.data(), 1, kFillerBytes, context_.stream()),
               "flush the cache");
    recorded_ = 0;
    lap();
  }
  void lap() override {
    if (recorded_ == events_.size()) {
      gpu::check(cudaEventCreate(&events_.emplace_back()), "create an event");
    }
    gpu::check(cudaEventRecord(events_[recorded_++], context_.stream()), "record an event");
  }
  std::vector<double> laps() override {
    context_.synchronize();
    std::vector<double> seconds;
    for (std::size_t i = 1; i < recorded_; ++i) {
      float milliseconds = 0;
      gpu::check(cudaEventElapsedTime(&milliseconds, events_[i - 1], events_[i]), "read an event");
      seconds.push_back(milliseconds / 1e3);
    }
    return seconds;
  }

 private:
  static constexpr std::int64_t kFillerBytes = 256 << 20;
  Context context_;
  Array cache_filler_;
  std::vector<cudaEvent_t> events_;
  std::size_t recorded_ = 0;
};
#endif

}  // namespace

std::unique_ptr<Timer> make_timer([[maybe_unused]] const Context& context) {
#if COSTVOL_WITH_CUDA
  if (context.device().is_cuda()) return std::make_unique<EventTimer>(context);
#endif
  return std::make_unique<ClockTimer>();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace costvol::bench
