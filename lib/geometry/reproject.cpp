#include "geometry/reproject.h"

#include "core/message.h"
#include "core/view_checks.h"
#include "geometry/rig_checks.h"
#include "matching/checks.h"
#include "matching/white_level.h"

namespace costvol {
namespace geometry {

static_assert(kPointXyzRgb == kColouredPointWords);

FloatMap as_map(const ConstView& view) {
  if (!view) return {};
  return {const_cast<float*>(static_cast<const float*>(view.data())), view.strides()[0],
          view.strides()[1]};
}

Projection projection_of(RectifiedRig rig, DepthOptions options, std::int64_t height) {
  if (rig.mounting != Mounting::right) {
    std::swap(rig.fx, rig.fy);
    std::swap(rig.cx, rig.cy);
    options.transform.matrix().col(0).swap(options.transform.matrix().col(1));
  }
  if (rig.mounting == Mounting::above) {
    rig.cx = static_cast<double>(height - 1) - rig.cx;
    options.transform.matrix().col(0) *= -1;
  }
  const auto narrow = [](double value) { return static_cast<float>(value); };
  Projection projection{narrow(rig.fx * rig.baseline),
                        narrow(rig.doffs),
                        narrow(rig.cx),
                        narrow(rig.cy),
                        narrow(1 / rig.fx),
                        narrow(1 / rig.fy),
                        std::max(options.min_depth, FLT_MIN),
                        std::min(options.max_depth, FLT_MAX),
                        {}};
  for (int i = 0; i < 12; ++i) projection.transform[i / 4][i % 4] = options.transform(i / 4, i % 4);
  return projection;
}

void check_inputs(const char* caller, const Context& context, const RectifiedRig& rig,
                  const DepthInputs& inputs, const DepthOptions& options,
                  std::initializer_list<ConstView> outputs) {
  rig.validate();
  options.validate();
  require_float_map("depth: disparity", inputs.disparity);
  require_reachable("depth: disparity", inputs.disparity, context);
  check_calibrated_size(rig.size, image_size(inputs.disparity));
  const Dims& shape = inputs.disparity.shape();
  matching::check_image_size(caller, shape[0], shape[1]);
  if (options.min_confidence > 0)
    matching::check_field(context, {"depth: confidence", inputs.confidence}, DType::float32, shape);
  matching::check_white_level(caller, inputs.white_level);
  const auto is_elsewhere = [&](const ConstView& view) {
    return view && view.device() != inputs.disparity.device();
  };
  if (is_elsewhere(inputs.confidence) || std::ranges::any_of(outputs, is_elsewhere))
    fail(caller, ": all views must be on one device");
}

void check_depth_and_cloud(const Context& context, ImageSize size, const View& depth,
                           const View& cloud) {
  if (depth) {
    const DType dtype = depth.dtype() == DType::uint16 ? DType::uint16 : DType::float32;
    matching::check_field(context, {"depth: depth", depth}, dtype, {size.height, size.width});
  }
  if (!cloud) return;
  require_cloud("depth: cloud", cloud);
  matching::check_field(context, {"depth: cloud", cloud}, DType::float32,
                        {size.height, size.width, cloud.shape()[2]});
}

geometry::ReprojectArgs reproject_args(const RectifiedRig& rig, const DepthOptions& options,
                                       const DepthInputs& upright, WhiteLevel white,
                                       const View& upright_depth, const View& upright_cloud) {
  const DepthInputs inputs{rig.along_rows(upright.disparity), rig.along_rows(upright.confidence),
                           rig.along_rows(has_colour(upright_cloud) ? upright.image : ConstView())};
  const View depth = rig.along_rows(upright_depth);
  const View cloud = rig.along_rows(upright_cloud);
  geometry::ReprojectArgs args{};
  args.size = size_of_image(inputs.disparity);
  args.projection = projection_of(rig, options, upright.disparity.shape()[0]);
  args.disparity = as_map(inputs.disparity);
  args.confidence = as_map(inputs.confidence);
  args.min_confidence = options.min_confidence;
  args.metres = as_map(depth);
  if (depth.dtype() == DType::uint16) {
    args.metres.data = nullptr;
    args.millimetres = static_cast<std::uint16_t*>(depth.data());
  }
  if (cloud) {
    args.cloud = as_map(cloud);
    args.word_stride = cloud.strides()[2];
    args.words = static_cast<int>(cloud.shape()[2]);
  }
  if (has_colour(cloud)) args.image = as_source_image(inputs.image);
  args.white = white;
  args.white.stretches = false;
  args.is_bgr = options.channel_order == ChannelOrder::bgr;
  return args;
}

}  // namespace geometry

void DepthOptions::validate() const {
  if (!(min_depth >= 0 && max_depth > min_depth)) {
    fail("depth: min_depth is ", min_depth, " and max_depth is ", max_depth,
         "; they must be at least 0, and rise");
  }
  if (!(min_confidence >= 0 && min_confidence <= 1)) {
    fail("depth: min_confidence is ", min_confidence, "; it must be from 0 to 1");
  }
  if (!transform.matrix().allFinite()) fail("depth: transform is not finite");
  obstacles.validate();
}

void reproject(const Context& context, const RectifiedRig& rig, const DepthInputs& inputs,
               const View& depth, const View& cloud, const DepthOptions& options) {
  geometry::check_inputs("reproject", context, rig, inputs, options, {depth, cloud});
  geometry::check_depth_and_cloud(context, image_size(inputs.disparity), depth, cloud);
  if (geometry::has_colour(cloud)) {
    if (!inputs.image) fail("reproject: image is missing, and a coloured cloud needs it");
    matching::check_pair("reproject", context, {"disparity", inputs.disparity},
                         {"image", inputs.image});
  }
  const Device device = inputs.disparity.device();
  matching::check_separate({{"reproject: depth", depth}, {"reproject: cloud", cloud}},
                           {{"an input", inputs.disparity},
                            {"an input", inputs.confidence},
                            {"an input", inputs.image}});
  with_backend(context, device, [&](const auto& backend) {
    WhiteLevel white;
    std::shared_ptr<void> extremes;
    if (geometry::has_colour(cloud)) {
      if (device.is_cuda())
        extremes = context.allocator().allocate(device, sizeof(Extremes), context.stream());
      white = matching::find_white_levels(context, inputs.image, inputs.image, inputs.white_level,
                                          static_cast<Extremes*>(extremes.get()))[0];
    }
    geometry::reproject(backend,
                        geometry::reproject_args(rig, options, inputs, white, depth, cloud));
  });
}

}  // namespace costvol
