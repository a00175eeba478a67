// What the manual's fragments of C++ take as given. scripts/test-manual compiles them against it.
#pragma once

#include <costvol/correlation.h>
#include <costvol/depth.h>
#include <costvol/diagnosis.h>
#include <costvol/flow.h>
#include <costvol/io.h>
#include <costvol/lookup.h>
#include <costvol/row_pairs.h>
#include <costvol/soft_argmin.h>
#include <costvol/ssim.h>
#include <costvol/warp.h>
#include <costvol/window.h>

#include <iostream>

extern const costvol::Context context;
extern costvol::CudaStream stream;
extern const int n, height, width, channels, pitch;
extern const std::uint8_t* pixels;
extern const float *left_values, *right_values;
extern const costvol::View a, b, coords, cost, current, disparity, features, first, flow, grad_a,
    grad_b, grad_disparity, grad_left, grad_right, grad_samples, grad_volume, grad_warped, inside,
    left, loss, previous, right, second, similarities, warped;
costvol::Array my_method(const std::filesystem::path& first, const std::filesystem::path& second);

namespace stereo_page {
extern const costvol::StereoOptions options;
extern const costvol::View rear_left, rear_right;
void publish(const costvol::View& map);
extern costvol::StereoMatcher matcher;
}  // namespace stereo_page

namespace safeguards_page {
extern costvol::StereoMatcher matcher;
}

namespace flow_page {
extern costvol::FlowMatcher matcher;
}

namespace motion_page {
extern const costvol::Rectification rectification;
}

namespace obstacles_page {
extern costvol::DepthPipeline pipeline;
}

namespace robotics_page {
extern const Eigen::Isometry3f base_from_left_camera;
extern costvol::DepthPipeline pipeline;

namespace pcl {
struct PointXYZRGB {
  float x;
};
template <class Point>
struct PointCloud : std::vector<Point> {
  PointCloud(int width, int height);
  bool is_dense;
};
}  // namespace pcl
}  // namespace robotics_page
