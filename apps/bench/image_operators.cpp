// Times SSIM, the photometric loss, the warp and the windows. Each call takes turns with a rival
// where it has one, so that a machine's drifting speed cancels out of the ratio. The counters are
// medians.
#include <benchmark/benchmark.h>

#include <cmath>

#include "arrays.h"
#include "benchmarks.h"
#include "core/message.h"
#include "costvol/ssim.h"
#include "costvol/warp.h"
#include "costvol/window.h"
#include "peer.h"
#include "timer.h"

namespace costvol::bench {
namespace {

using Work = std::function<void()>;

struct Contest {
  Work work;
  Work rival = nullptr;
  const char* rival_name = "";
};

struct Case {
  const char* name;
  Dims shape;
  bool is_unusual = false;  ///< Images are channels-last, and a field is noisy.
};

void time_contest(benchmark::State& state, const Context& context,
                  const std::function<Contest()>& make) {
  const Contest contest = make();
  const std::unique_ptr<Timer> timer = make_timer(context);
  std::vector<double> times;
  std::vector<double> rival_times;
  contest.work();
  for ([[maybe_unused]] const auto iteration : state) {
    times.push_back(timer->seconds_for(contest.work));
    state.SetIterationTime(times.back());
    if (contest.rival) rival_times.push_back(timer->seconds_for(contest.rival));
  }
  state.counters["median_us"] = std::round(1e7 * median(times)) / 10;
  if (!contest.rival) return;
  state.counters[concat(contest.rival_name, "_us")] = std::round(1e7 * median(rival_times)) / 10;
  state.counters[concat("of_", contest.rival_name)] =
      std::round(1e3 * median(times) / median(rival_times)) / 1e3;
}

// Its names start with "operator/device/case/type/".
struct Group {
  void add(const char* op, const char* call, const std::function<Contest()>& make) const {
    const bool is_gpu = context.device().is_cuda();
    const std::string name =
        concat(op, is_gpu ? "/cuda/" : "/cpu/", what.name, "/", to_string(dtype), "/", call);
    benchmark::RegisterBenchmark(name.c_str(), time_contest, context, make)
        ->UseManualTime()
        ->Iterations(is_gpu ? 31 : 11)
        ->Unit(benchmark::kMicrosecond);
  }

  Array random(const Dims& shape, unsigned seed) const {
    return random_array(context, dtype, shape, seed, 0);
  }

  Context context;
  Case what;
  DType dtype;
};

enum class SsimCall { map, map_backward, mean, mean_then_gradient, mean_with_gradient };

class SsimData {
 public:
  SsimData(const Group& group, const SsimOptions& options)
      : context_(group.context), options_(options), mean_(group.random({1}, 1)) {
    const Dims& shape = group.what.shape;
    const Dims channels_last{shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]};
    for (View* view : {&a, &b, &map_, &gradient_}) {
      storage_.push_back(group.random(shape, storage_.size() + 2));
      *view = View(storage_.back().data(), group.dtype, shape,
                   group.what.is_unusual ? channels_last : dense_strides(shape), context_.device());
    }
    mask = group.random({shape[0], 1, shape[2], shape[3]}, 9);
  }

  void run_ssim(SsimCall call) const {
    const SsimOptions options = options_for(call);
    if (call == SsimCall::mean_with_gradient)
      return ssim_with_gradients(context_, a, b, mean_, gradient_, {}, options);
    const View out = options.result == SsimResult::map ? map_ : View(mean_);
    if (call != SsimCall::map_backward) ssim(context_, a, b, out, options);
    if (has_backward(call)) ssim_backward(context_, a, b, out, gradient_, {}, options);
  }

  void run_loss(SsimCall call, const ConstView& weights) const {
    const PhotometricOptions options{options_for(call)};
    if (call == SsimCall::mean_with_gradient) {
      return photometric_loss_with_gradients(context_, a, b, weights, mean_, gradient_, {},
                                             options);
    }
    const View& out = options.ssim.result == SsimResult::map ? mask : mean_;
    if (call != SsimCall::map_backward) photometric_loss(context_, a, b, weights, out, options);
    if (has_backward(call))
      photometric_loss_backward(context_, a, b, weights, out, gradient_, {}, options);
  }

  static bool is_mean(SsimCall call) {
    return call != SsimCall::map && call != SsimCall::map_backward;
  }

  View a;
  View b;
  Array mask;  ///< It also serves as the loss's map.

 private:
  static bool has_backward(SsimCall call) {
    return call == SsimCall::map_backward || call == SsimCall::mean_then_gradient;
  }
  SsimOptions options_for(SsimCall call) const {
    SsimOptions options = options_;
    options.result = is_mean(call) ? SsimResult::mean : SsimResult::map;
    return options;
  }

  Context context_;
  SsimOptions options_;
  std::vector<Array> storage_;
  View map_;
  View gradient_;
  Array mean_;
};

void add_ssim(const Group& group, const SsimOptions& options) {
  const bool has_peer = !group.context.device().is_cuda() && group.what.shape[0] == 1 &&
                        group.dtype == DType::float32 && options.size == SsimOptions::kMaxSize;
  for (const auto& [name, kind] : {std::pair{"map", SsimCall::map},
                                   {"mean", SsimCall::mean},
                                   {"mean_with_gradient", SsimCall::mean_with_gradient},
                                   {"mean_then_gradient", SsimCall::mean_then_gradient},
                                   {"map_backward", SsimCall::map_backward}}) {
    group.add("ssim", name, [=, call = kind] {
      const auto data = std::make_shared<SsimData>(group, options);
      const bool is_forward = call == SsimCall::map || call == SsimCall::mean;
      const int threads = group.context.executor().concurrency();
      return Contest{[=] { data->run_ssim(call); },
                     has_peer && is_forward ? make_ssim_peer(data->a, data->b, threads) : nullptr,
                     "opencv"};
    });
    for (const bool has_mask : {false, true}) {
      if (has_mask && !SsimData::is_mean(kind)) continue;
      group.add(has_mask ? "masked_loss" : "loss", name, [=, call = kind] {
        const auto data = std::make_shared<SsimData>(group, options);
        return Contest{[=] { data->run_loss(call, has_mask ? data->mask : Array()); },
                       [=] { data->run_ssim(call); }, "ssim"};
      });
    }
  }
}

// Waves of up to 30 px, and up to 2 px of noise if asked. grid_sample.py makes the same.
Array wavy_field(const Context& context, const Dims& shape, bool is_noisy) {
  const Array field = random_array(Context::cpu(1), DType::float32, shape, 1);
  for (int layer = 0; layer < shape[0] * shape[1]; ++layer) {
    for (int y = 0; y < shape[2]; ++y) {
      for (int x = 0; x < shape[3]; ++x) {
        auto& shift = field.at<float>(0, layer, y, x);
        shift = static_cast<float>(20 * std::sin(y / 90.0 + layer) + 10 * std::cos(x / 70.0)) +
                (is_noisy ? 2 * shift : 0);
      }
    }
  }
  return copy_to(context, field, context.device());
}

void add_warp(const Group& group, const char* op, int field_planes) {
  const Context& context = group.context;
  const Dims& shape = group.what.shape;
  const auto make_field = [=] {
    return wavy_field(context, {shape[0], field_planes, shape[2], shape[3]}, group.what.is_unusual);
  };
  group.add(op, "forward", [=] {
    return Contest{[=, image = group.random(shape, 1), field = make_field(),
                    out = group.random(shape, 2)] { warp(context, image, field, out); }};
  });
  const auto add_backward = [&](const char* name, bool scatters, bool deterministic) {
    group.add(op, name, [=] {
      return Contest{[=, image = group.random(shape, 1), field = make_field(),
                      grad_out = group.random(shape, 2),
                      grad_image = scatters ? group.random(shape, 3) : Array(),
                      grad_field = make_field()] {
        warp_backward(context, image, field, grad_out, grad_image, grad_field,
                      {.deterministic = deterministic});
      }};
    });
  };
  add_backward("field_gradient", false, false);
  add_backward("both_gradients", true, false);
  if (context.device().is_cuda()) add_backward("deterministic", true, true);
}

void add_windows(const Group& group, const WindowOptions& options) {
  for (const bool merges : {false, true}) {
    group.add("window", merges ? "merge" : "partition", [=] {
      const Context& context = group.context;
      const Array map = group.random(group.what.shape, 1);
      const Array windows = group.random(window_partition_shape(map.shape(), options), 2);
      const std::int64_t bytes = element_count(map.shape()) * size_of(map.dtype());
      if (merges) {
        return Contest{[=] { window_merge(context, windows, map, options); },
                       [=] { plain_copy(context, windows.data(), map.data(), bytes); }, "copy"};
      }
      return Contest{[=] { window_partition(context, map, windows, options); },
                     [=] { plain_copy(context, map.data(), windows.data(), bytes); }, "copy"};
    });
  }
}

}  // namespace

void register_image_operators(const Context& context) {
  const Dims hd{1, 3, 1080, 1920};
  const Dims batch{12, 3, 192, 640};
  for (const DType dtype : {DType::float32, DType::float16}) {
    // After the usual cases come neighbours, which show that no shape is special.
    for (const Case& what : {Case{"large", {5, 5, 1080, 1920}},
                             {"hd", hd},
                             {"batch", batch},
                             {"hd_channels_last", hd, true},
                             {"odd", {4, 3, 375, 1243}}}) {
      add_ssim({context, what, dtype}, {});
    }
    add_ssim({context, {"batch_box3", batch}, dtype},
             {SsimResult::map, SsimBorder::reflect, SsimWindow::box, 3});
    for (const Case& what : {Case{"hd", hd},
                             {"batch", batch},
                             {"features", {8, 64, 96, 128}},
                             {"hd_noisy", hd, true}}) {
      add_warp({context, what, dtype}, "warp_flow", 2);
      add_warp({context, what, dtype}, "warp_disparity", 1);
    }
    add_windows({context, {"swin", {192, 56, 56, 96}}, dtype}, {7, 3});
    add_windows({context, {"wide", {8, 96, 320, 128}}, dtype}, {8, 4});
    add_windows({context, {"padded", {8, 94, 311, 100}}, dtype}, {{12, 5}, {-6, 2}});
  }
}

}  // namespace costvol::bench
