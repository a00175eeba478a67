// Times each operator beside its floor: the longer of its arithmetic at the device's peak, and of
// moving each input and output once at the speed of a copy. The counters are medians.
#include <benchmark/benchmark.h>

#include <cstring>

#include "arrays.h"
#include "benchmarks.h"
#include "core/message.h"
#include "inputs.h"
#include "operator_cases.h"
#include "peaks.h"
#include "timer.h"

namespace costvol::bench {
namespace {

enum class Pass { forward, backward };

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

class Call {
 public:
  Call(const Context& context, const OperatorCase& what, DType dtype, Pass pass)
      : what_(what), pass_(pass) {
    for (unsigned i = 0; i < (pass == Pass::forward ? 2U : 4U); ++i) {
      storage_.push_back(random_array(context, dtype, what.shape, i + 1));
      features_[i] =
          View(storage_.back().data(), dtype, what.shape, what.input_strides(), context.device());
    }
    volume_ = random_array(context, dtype, what.out_shape(), 5);
    if (std::holds_alternative<LookupOptions>(what.options)) {
      coords_ = copy_to(context, lookup_coords(what.shape), context.device());
    }
  }

  void run(const Context& context) const {
    std::visit([&](const auto& options) { run(context, options); }, what_.options);
  }

  double bytes() const {
    const std::int64_t elements =
        element_count(volume_.shape()) + std::ssize(storage_) * element_count(what_.shape);
    return static_cast<double>(elements * size_of(volume_.dtype()));
  }

  /// Instructions at the rate of a multiply-add: a difference needs two, and so does its slope.
  double operations() const {
    if (pass_ == Pass::forward) return what_.terms() * (what_.multiplies() ? 1 : 2);
    return what_.terms() * (what_.multiplies() ? 2 : 4);
  }

 private:
  void run(const Context& context, const CorrelationOptions& options) const {
    const auto& [a, b, grad_a, grad_b] = features_;
    if (pass_ == Pass::forward) return correlation(context, a, b, volume_, options);
    correlation_backward(context, a, b, volume_, grad_a, grad_b, options);
  }
  void run(const Context& context, const RowPairsOptions& options) const {
    const auto& [a, b, grad_a, grad_b] = features_;
    if (pass_ == Pass::forward) return row_pairs(context, a, b, volume_, options);
    row_pairs_backward(context, a, b, volume_, grad_a, grad_b, options);
  }
  void run(const Context& context, const LookupOptions& options) const {
    const auto& [a, b, grad_a, grad_b] = features_;
    if (pass_ == Pass::forward) return lookup(context, a, b, coords_, volume_, options);
    lookup_backward(context, a, b, coords_, volume_, grad_a, grad_b, options);
  }

  const OperatorCase& what_;
  Pass pass_;
  std::vector<Array> storage_;
  std::array<View, 4> features_;
  Array volume_;
  Array coords_;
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

void time_operator(benchmark::State& state, const Context& plain, const OperatorCase& what,
                   DType dtype, Pass pass) {
  const auto meter = std::make_shared<Meter>(plain);
  const Context context = plain.with_allocator(meter);
  const bool is_gpu = context.device().is_cuda();
  const Unit unit =
      is_gpu && size_of(dtype) == 2 && what.multiplies() ? Unit::tensor_cores : Unit::float32;
  const Call call(context, what, dtype, pass);
  const std::unique_ptr<Timer> timer = make_timer(context);
  const Peaks peaks(context, *timer);
  call.run(context);

  std::vector<double> times;
  std::vector<double> arithmetic_rates;
  std::vector<double> byte_rates;
  for ([[maybe_unused]] const auto iteration : state) {
    times.push_back(timer->seconds_for([&] { call.run(context); }));
    state.SetIterationTime(times.back());
    // A CPU's speed drifts, so its peak takes turns with the operator. A GPU's would lower the
    // clock.
    if (!is_gpu) arithmetic_rates.push_back(peaks.multiply_adds_per_second(unit));
  }
  for (int i = 0; i < 3; ++i) {
    byte_rates.push_back(peaks.bytes_per_second());
    arithmetic_rates.push_back(peaks.multiply_adds_per_second(unit));
  }
  const double arithmetic = call.operations() / median(arithmetic_rates);
  const double floor = std::max(arithmetic, call.bytes() / median(byte_rates));
  state.counters["median_us"] = std::round(1e7 * median(times)) / 10;
  state.counters["floor_us"] = std::round(1e7 * floor) / 10;
  state.counters["peak_percent"] = std::round(1e3 * arithmetic / median(times)) / 10;
  state.counters["scratch_MiB"] = std::round(static_cast<double>(meter->most_bytes()) / (1 << 20));
}

}  // namespace

void register_operators(const Context& context) {
  const bool is_gpu = context.device().is_cuda();
  for (const OperatorCase& what : operator_cases()) {
    for (const DType dtype : {DType::float32, DType::float16, DType::bfloat16}) {
      for (const Pass pass : {Pass::forward, Pass::backward}) {
        const std::string name =
            concat("operators/", is_gpu ? "cuda/" : "cpu/", what.name, "/", to_string(dtype),
                   pass == Pass::forward ? "/forward" : "/backward");
        benchmark::RegisterBenchmark(name.c_str(), time_operator, context, what, dtype, pass)
            ->UseManualTime()
            ->Iterations(is_gpu ? 31 : 11)
            ->Unit(benchmark::kMicrosecond);
      }
    }
  }
}

}  // namespace costvol::bench
