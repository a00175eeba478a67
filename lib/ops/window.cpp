#include "costvol/window.h"

#include "kernels/ops/window/window.h"
#include "ops/call.h"

namespace costvol {
namespace {

// These keep the kernels' counts within an int.
constexpr int kMaxWindowSide = 1 << 15;
constexpr std::int64_t kMaxWindowElements = 1 << 30;

ops::WindowGrid grid_for(const char* caller, const Dims& shape, const WindowOptions& options) {
  options.validate();
  ops::require_features(caller, "features", shape, "(N, H, W, C)");
  const auto along = [](std::int64_t size, int window, int shift) {
    ops::WindowAxis axis{static_cast<int>(size), window, divide_up(static_cast<int>(size), window),
                         0};
    axis.shift = (shift % axis.padded() + axis.padded()) % axis.padded();
    return axis;
  };
  const ops::WindowGrid grid{along(shape[2], options.size.x, options.shift.x),
                             along(shape[1], options.size.y, options.shift.y)};
  if (shape[3] * options.size.x * options.size.y > kMaxWindowElements ||
      std::int64_t{grid.x.count} * grid.y.count > INT32_MAX / std::max<std::int64_t>(shape[0], 1)) {
    fail(caller, ": features has shape ", to_string(shape), " and size is ", options.size.x, "x",
         options.size.y, "; there must be at most ", INT32_MAX, " windows of at most ",
         kMaxWindowElements, " elements");
  }
  return grid;
}

Dims windows_shape(const Dims& features_shape, const ops::WindowGrid& grid) {
  return {features_shape[0] * grid.y.count * grid.x.count, grid.y.window, grid.x.window,
          features_shape[3]};
}

void run(const ops::Call& call, const ops::WindowArgs& args) {
  if (args.map.layers == 0) return;
  call.on_backend([&](const auto& backend) { ops::move_windows(backend, args); });
}

}  // namespace

void WindowOptions::validate() const {
  require_between("window: size.x", size.x, 1, kMaxWindowSide);
  require_between("window: size.y", size.y, 1, kMaxWindowSide);
}

Dims window_partition_shape(const Dims& features_shape, const WindowOptions& options) {
  return windows_shape(features_shape, grid_for("window_partition", features_shape, options));
}

void window_partition(const Context& context, const ConstView& features, const View& windows,
                      const WindowOptions& options) {
  const ops::Call call("window_partition", context, {"features", features},
                       ops::Call::Takes::any_type);
  const ops::WindowGrid grid = grid_for("window_partition", features.shape(), options);
  call.require_output({"windows", windows}, windows_shape(features.shape(), grid),
                      {{"features", features}});
  run(call, {grid, as_slice(features), as_slice(windows), false});
}

void window_merge(const Context& context, const ConstView& windows, const View& features,
                  const WindowOptions& options) {
  const ops::Call call("window_merge", context, {"windows", windows}, ops::Call::Takes::any_type);
  call.require_output({"features", features}, features.shape(), {{"windows", windows}});
  const ops::WindowGrid grid = grid_for("window_merge", features.shape(), options);
  call.require_input({"windows", windows}, windows_shape(features.shape(), grid));
  run(call, {grid, as_slice(features), as_slice(windows), true});
}

Dims window_mask_shape(const Dims& features_shape, const WindowOptions& options) {
  const ops::WindowGrid grid = grid_for("window_mask", features_shape, options);
  const int area = grid.x.window * grid.y.window;
  return {grid.y.count * grid.x.count, area, area};
}

void window_mask(const Context& context, const Dims& features_shape, const View& mask,
                 const WindowOptions& options) {
  const ops::Call call("window_mask", context, {"mask", mask});
  call.require_output({"mask", mask}, window_mask_shape(features_shape, options), {});
  call.on_backend([&](const auto& backend) {
    ops::window_mask(backend, grid_for("window_mask", features_shape, options), as_slice(mask));
  });
}

}  // namespace costvol
