// Times the cases of tests/ops/cases, each beside its yardstick. The counters are medians.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstring>

#include "arrays.h"
#include "benchmarks.h"
#include "core/message.h"
#include "peaks.h"
#include "peer.h"
#include "tests/ops/cases/list.h"
#include "timed_call.h"
#include "timer.h"

namespace costvol::bench {
namespace {

using test::TimedCase;

// Passes allocations on, and notes the largest.
class Meter final : public Allocator {
 public:
  explicit Meter(Context context) : context_(std::move(context)) {}

  std::shared_ptr<void> allocate(Device device, std::int64_t bytes, CudaStream stream) override {
    most_bytes_ = std::max(most_bytes_, bytes);
    return context_.allocator().allocate(device, bytes, stream);
  }
  std::int64_t most_bytes() const { return most_bytes_; }

 private:
  Context context_;
  std::int64_t most_bytes_ = 0;
};

// A device's rates, as they are at the moment.
class Peaks {
 public:
  Peaks(const Context& context, Timer& timer)
      : context_(context),
        timer_(timer),
        memory_(DType::uint8, {2 * copied_bytes()}, context.device()) {
    if (!context.device().is_cuda()) std::memset(memory_.data(), 1, 2 * copied_bytes());
  }

  double multiply_adds_per_second([[maybe_unused]] Unit unit) const {
    double count = 0;
    const double seconds = timer_.seconds_for([&] {
      if (!context_.device().is_cuda()) count = run_cpu_multiply_adds(context_);
#if COSTVOL_WITH_CUDA
      if (context_.device().is_cuda()) {
        count = run_gpu_multiply_adds(context_, unit, static_cast<float*>(memory_.data()));
      }
#endif
    });
    return count / seconds;
  }

  /// Read plus written.
  double bytes_per_second() const {
    return 2.0 * static_cast<double>(copied_bytes()) / timer_.seconds_for([&] { copy_half(); });
  }

 private:
  std::int64_t copied_bytes() const { return context_.device().is_cuda() ? 1 << 30 : 1 << 26; }

  void copy_half() const {
    auto* const from = static_cast<std::byte*>(memory_.data());
    plain_copy(context_, from, from + copied_bytes(), copied_bytes());
  }

  const Context& context_;
  Timer& timer_;
  Array memory_;
};

// Instructions at the rate of a multiply-add: a difference needs two, and so does its slope.
double operations_of(const test::Floor& floor, test::Pass pass) {
  const int passes = pass == test::Pass::forward ? 1 : pass == test::Pass::backward ? 2 : 3;
  return floor.terms * passes * (floor.comparison == Comparison::multiply ? 1 : 2);
}

void time_beside_floor(benchmark::State& state, const Context& plain, const TimedCase& what,
                       DType dtype) {
  const auto& work = std::get<test::Floor>(what.yardstick);
  const auto meter = std::make_shared<Meter>(plain);
  const Context context = plain.with_allocator(meter);
  const bool is_gpu = context.device().is_cuda();
  const Unit unit = is_gpu && size_of(dtype) == 2 && work.comparison == Comparison::multiply
                        ? Unit::tensor_cores
                        : Unit::float32;
  const TimedCall call(context, what, dtype);
  const std::unique_ptr<Timer> timer = make_timer(context);
  const Peaks peaks(context, *timer);
  call.run();

  std::vector<double> times;
  std::vector<double> arithmetic_rates;
  std::vector<double> byte_rates;
  for ([[maybe_unused]] const auto iteration : state) {
    times.push_back(timer->seconds_for([&] { call.run(); }));
    state.SetIterationTime(times.back());
    // A CPU's speed drifts, so its peak takes turns with the operator. A GPU's would lower the
    // clock.
    if (!is_gpu) arithmetic_rates.push_back(peaks.multiply_adds_per_second(unit));
  }
  for (int i = 0; i < 3; ++i) {
    byte_rates.push_back(peaks.bytes_per_second());
    arithmetic_rates.push_back(peaks.multiply_adds_per_second(unit));
  }
  const double arithmetic = operations_of(work, what.pass) / median(arithmetic_rates);
  const double floor = std::max(arithmetic, call.bytes() / median(byte_rates));
  state.counters["median_us"] = std::round(1e7 * median(times)) / 10;
  state.counters["floor_us"] = std::round(1e7 * floor) / 10;
  state.counters["peak_percent"] = std::round(1e3 * arithmetic / median(times)) / 10;
  state.counters["scratch_MiB"] = std::round(static_cast<double>(meter->most_bytes()) / (1 << 20));
}

struct Rival {
  const char* name = "";
  std::function<void()> run = nullptr;
};

Rival rival_of(const Context& context, const TimedCall& call, const test::Yardstick& yardstick) {
  if (const auto* rival = std::get_if<test::RivalOperator>(&yardstick)) {
    return {rival->name, [other = call.for_rival(rival->op)] { other.run(); }};
  }
  if (std::holds_alternative<test::PlainCopy>(yardstick)) {
    return {"copy", [&call] { call.run_plain_copy(); }};
  }
  if (std::holds_alternative<test::OpenCvSsim>(yardstick) && !context.device().is_cuda() &&
      call.input(0).dtype() == DType::float32) {
    return {"opencv",
            make_ssim_peer(call.input(0), call.input(1), context.executor().concurrency())};
  }
  return {};
}

// A rival takes turns with the call, so that a machine's drifting speed cancels out of the ratio.
void time_beside_rival(benchmark::State& state, const Context& context, const TimedCase& what,
                       DType dtype) {
  const TimedCall call(context, what, dtype);
  const Rival rival = rival_of(context, call, what.yardstick);
  const std::unique_ptr<Timer> timer = make_timer(context);
  std::vector<double> times;
  std::vector<double> rival_times;
  call.run();
  for ([[maybe_unused]] const auto iteration : state) {
    times.push_back(timer->seconds_for([&] { call.run(); }));
    state.SetIterationTime(times.back());
    if (rival.run) rival_times.push_back(timer->seconds_for(rival.run));
  }
  state.counters["median_us"] = std::round(1e7 * median(times)) / 10;
  if (!rival.run) return;
  state.counters[concat(rival.name, "_us")] = std::round(1e7 * median(rival_times)) / 10;
  state.counters[concat("of_", rival.name)] =
      std::round(1e3 * median(times) / median(rival_times)) / 1e3;
}

}  // namespace

void register_operators(const Context& context) {
  const bool is_gpu = context.device().is_cuda();
  for (const TimedCase& what : test::each_timed_case()) {
    if (what.is_for_gpu_only && !is_gpu) continue;
    const auto time =
        std::holds_alternative<test::Floor>(what.yardstick) ? time_beside_floor : time_beside_rival;
    for (const DType dtype : what.dtypes) {
      const std::string name = concat(what.family, is_gpu ? "/cuda/" : "/cpu/", what.name, "/",
                                      to_string(dtype), "/", what.call);
      benchmark::RegisterBenchmark(name.c_str(), time, context, what, dtype)
          ->UseManualTime()
          ->Iterations(is_gpu ? 31 : 11)
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace costvol::bench
