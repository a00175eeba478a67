// Calibration files, rectification, depth and clouds.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "context.h"
#include "costvol/depth.h"
#include "costvol/opencv_rectification.h"
#include "depth_values.h"

namespace costvol {

void fields(auto& visit, RigOptions& options) {
  visit("cameras", options.cameras);
  visit("metres_per_unit", options.metres_per_unit);
  visit("lens", options.lens);
  visit("size", options.size);
  visit("images", options.images);
}

void fields(auto& visit, FitOptions& options) {
  visit("size", options.view.size);
  visit("zoom", options.view.zoom);
  visit("rectified", options.rectified);
  visit("bayer", options.bayer);
  visit("yuv", options.yuv);
}

namespace python {
namespace {

nb::object read_rig_files(const std::vector<std::filesystem::path>& files,
                          const nb::dict& keywords) {
  RigOptions options;
  read_keywords("read_rig", keywords, options);
  return to_python(without_gil([&] {
    return files.size() == 1 ? read_rig(files[0], options)
                             : read_rig(files.at(0), files.at(1), options);
  }));
}

nb::object parse_rig_texts(const std::vector<std::pair<std::string, std::string>>& named,
                           const nb::dict& keywords) {
  RigOptions options;
  read_keywords("parse_rig", keywords, options);
  std::vector<RigText> texts;
  texts.reserve(named.size());
  for (const auto& [name, bytes] : named) texts.push_back({name, bytes});
  return to_python(parse_rig(texts, options));
}

nb::object rectification_for(nb::handle rig, const nb::tuple& view) {
  constexpr const char* kOwner = "rectification_for";
  const auto cameras = from_python<StereoRig>({kOwner, "rig"}, rig);
  const auto images = from_python<ImageSize>({kOwner, "images"}, view[0]);
  const opencv::RectifyOptions options{
      from_python<std::optional<ImageSize>>({kOwner, "size"}, view[1]),
      from_python<double>({kOwner, "zoom"}, view[2])};
  return to_python(
      without_gil([&] { return opencv::rectification_for(cameras, images, options); }));
}

nb::tuple fit_to_pair(const Worker& worker, nb::handle rig, const Tensor& left, const Tensor& right,
                      const nb::tuple& given) {
  const auto cameras = from_python<StereoRig>({"fit_rig", "rig"}, rig);
  const auto options = from_tuple<FitOptions>("fit_rig", given);
  const RigFit fit =
      without_gil([&] { return fit_rig(worker.context(), cameras, left, right, options); });
  return nb::make_tuple(to_python(fit.rectification), fit.remark, fit.is_evident);
}

nb::object scaled(nb::handle rig, nb::handle size) {
  return to_python(from_python<StereoRig>({"scaled", "rig"}, rig)
                       .scaled(from_python<ImageSize>({"scaled", "size"}, size)));
}

nb::object cropped(nb::handle rig, nb::handle corner, nb::handle size) {
  const auto [x, y] = from_python<std::pair<int, int>>({"cropped", "x and y"}, corner);
  return to_python(from_python<StereoRig>({"cropped", "rig"}, rig)
                       .cropped(x, y, from_python<ImageSize>({"cropped", "size"}, size)));
}

void reproject_map(const Worker& worker, nb::handle rig, const Tensor& disparity,
                   const Tensor& confidence, const Tensor& image, const Tensor& depth,
                   const Tensor& cloud, const nb::dict& keywords) {
  const auto rectified = from_python<RectifiedRig>({"depth", "rig"}, rig);
  DepthInputs inputs{disparity, confidence, image};
  DepthOptions options;
  Keywords given("depth", keywords);
  fields(given, options);
  given("white_level", inputs.white_level);
  given.finish();
  without_gil([&] { reproject(worker.context(), rectified, inputs, depth, cloud, options); });
}

void find_in_map(const Worker& worker, nb::handle rig, const Tensor& disparity,
                 const Tensor& confidence, const nb::dict& views, const nb::dict& keywords) {
  const auto rectified = from_python<RectifiedRig>({"obstacles", "rig"}, rig);
  const ObstacleOutputs outputs = depth_outputs(views).obstacles;
  const DepthOptions options = depth_options(keywords);
  without_gil([&] {
    find_obstacles(worker.context(), rectified, {disparity, confidence}, outputs, options);
  });
}

nb::tuple obstacle_shapes(nb::handle rig, const nb::dict& keywords) {
  const auto rectified = from_python<RectifiedRig>({"obstacles", "rig"}, rig);
  const DepthOptions options = depth_options(keywords);
  return nb::make_tuple(most_voxels(rectified, options), to_tuple(scan_layout(rectified, options)));
}

nb::object pose_of_scan(nb::handle ground, const nb::dict& keywords) {
  const auto plane = from_python<GroundPlane>({"scan_pose", "ground"}, ground);
  return matrix_to_numpy(scan_pose(plane, depth_options(keywords)).matrix());
}

void make_pipeline(DepthPipeline* self, const Worker& worker, nb::handle rectification,
                   const nb::dict& keywords) {
  const auto maps = from_python<Rectification>({"depth", "rectification"}, rectification);
  StereoOptions matching;
  DepthOptions options;
  read_keywords("depth", keywords, matching, options);
  close_given_range(keywords, matching);
  without_gil([&] { new (self) DepthPipeline(worker.context(), maps, matching, options); });
}

template <auto kMethod>
void call_pipeline(DepthPipeline& pipeline, const Tensor& left, const Tensor& right,
                   const nb::dict& views) {
  const DepthOutputs outputs = depth_outputs(views);
  without_gil([&] { (pipeline.*kMethod)(left, right, outputs); });
}

}  // namespace

void bind_geometry(nb::module_& module) {
  module.def("read_rig", read_rig_files);
  module.def("parse_rig", parse_rig_texts);
  module.def("rectification_for", rectification_for, nb::arg("rig").none(), nb::arg("view"));
  module.def("fit_rig", fit_to_pair);
  module.def("scaled", scaled);
  module.def("cropped", cropped);
  module.def("reproject", reproject_map);
  module.def("find_obstacles", find_in_map);
  module.def("obstacle_shapes", obstacle_shapes);
  module.def("scan_pose", pose_of_scan);
  nb::class_<DepthPipeline>(module, "DepthPipeline")
      .def("__init__", make_pipeline, nb::keep_alive<1, 2>())
      .def("run", call_pipeline<&DepthPipeline::run>)
      .def("reserve", call_pipeline<&DepthPipeline::reserve>)
      .def("set_options",
           [](DepthPipeline& self, const nb::dict& keywords) {
             self.set_options(depth_options(keywords));
           })
      .def("scan_layout", [](const DepthPipeline& self) { return to_tuple(self.scan_layout()); })
      .def("map_shape", [](const DepthPipeline& self) { return to_tuple(self.map_shape()); })
      .def("memory_bytes", &DepthPipeline::memory_bytes);
}

}  // namespace python
}  // namespace costvol
