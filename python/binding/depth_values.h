// The options and outputs that the depth and the motion pipeline share.
#pragma once

#include <nanobind/stl/string.h>

#include <algorithm>

#include "rig_values.h"
#include "stereo_options.h"

namespace costvol {

void fields(auto& visit, DepthOptions& options) {
  visit("min_depth", options.min_depth);
  visit("max_depth", options.max_depth);
  visit("min_confidence", options.min_confidence);
  visit("transform", options.transform);
  visit("channel_order", options.channel_order);
  visit("yuv", options.yuv);
  ObstacleOptions& obstacles = options.obstacles;
  visit("voxel_size", obstacles.voxel_size);
  visit("min_voxel_points", obstacles.min_voxel_points);
  visit("ground_plane", obstacles.ground_plane);
  visit("up", obstacles.up);
  visit("max_tilt_degrees", obstacles.max_tilt_degrees);
  visit("min_height", obstacles.min_height);
  visit("max_height", obstacles.max_height);
  visit("max_range", obstacles.max_range);
  visit("bearing_degrees", obstacles.bearing_degrees);
  visit("min_scan_points", obstacles.min_scan_points);
}

namespace python {

template <std::size_t kCount>
struct Reader<std::array<float, kCount>> {
  static void read(Place place, nb::handle value, std::array<float, kCount>& target) {
    std::ranges::transform(read_numbers(place, value, {kCount}), target.begin(),
                           [](double number) { return static_cast<float>(number); });
  }
};

inline DepthOptions depth_options(const nb::dict& keywords) {
  DepthOptions options;
  read_keywords("depth", keywords, options);
  return options;
}

/// From views by their names, which the package has checked.
inline DepthOutputs depth_outputs(const nb::dict& views) {
  const auto view = [&](const char* name) {
    return views.contains(name) ? View(nb::cast<const Tensor&>(views[name])) : View();
  };
  return {view("depth"),
          view("cloud"),
          view("disparity"),
          view("confidence"),
          view("right_disparity"),
          view("left"),
          view("right"),
          health_in(view("health")),
          {view("voxels"), view("ground"), view("height"), view("scan")}};
}

inline nb::tuple to_tuple(const ScanLayout& layout) {
  return nb::make_tuple(layout.bearings, layout.first_bearing, layout.bearing_step,
                        layout.min_range, layout.max_range);
}

template <class Matrix>
nb::object matrix_to_numpy(const Matrix& matrix) {
  const Array array(DType::float64, {matrix.rows(), matrix.cols()});
  for (Eigen::Index i = 0; i < matrix.size(); ++i)
    array.at<double>(i / matrix.cols(), i % matrix.cols()) =
        matrix(i / matrix.cols(), i % matrix.cols());
  return to_numpy(array);
}

}  // namespace python
}  // namespace costvol
