// Calibration files, rectification, depth and clouds.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "costvol/depth.h"
#include "geometry/rectification.h"
#include "geometry/rig_doubts.h"
#include "python/binding/context.h"
#include "python/binding/rig_values.h"
#include "python/binding/stereo_options.h"

namespace costvol {

void fields(auto& visit, RigOptions& options) {
  visit("cameras", options.cameras);
  visit("metres_per_unit", options.metres_per_unit);
  visit("lens", options.lens);
  visit("size", options.size);
}

void fields(auto& visit, DepthOptions& options) {
  visit("min_depth", options.min_depth);
  visit("max_depth", options.max_depth);
  visit("min_confidence", options.min_confidence);
  visit("transform", options.transform);
  visit("channel_order", options.channel_order);
}

namespace python {
namespace {

// The lens formulas of the user's own OpenCV, by way of costvol._lenses.
class PythonLenses final : public geometry::LensFormulas {
 public:
  std::array<Eigen::Matrix3d, 2> rotations(const RawRig& raw) const override {
    const nb::object both = function("rotations")(to_python(raw));
    return {from_python<Eigen::Matrix3d>({"rectification_for", "R1"}, both[0]),
            from_python<Eigen::Matrix3d>({"rectification_for", "R2"}, both[1])};
  }

  Array map(const Camera& camera, const Eigen::Matrix3d& rotation, const Eigen::Matrix3d& rectified,
            ImageSize size) const override {
    return from_python<Array>({"rectification_for", "map"},
                              function("make_map")(to_python(camera), to_python(rotation),
                                                   to_python(rectified), to_python(size)));
  }

 private:
  static nb::object function(const char* name) {
    return nb::module_::import_("costvol._lenses").attr(name);
  }
};

nb::object read_rig_files(const std::vector<std::filesystem::path>& files,
                          const nb::dict& keywords) {
  RigOptions options;
  read_keywords("read_rig", keywords, options);
  return to_python(without_gil([&] {
    return files.size() == 1 ? read_rig(files[0], options)
                             : read_rig(files.at(0), files.at(1), options);
  }));
}

nb::object rectification_for(nb::handle rig, const nb::tuple& view) {
  constexpr const char* kOwner = "rectification_for";
  return to_python(
      geometry::rectification_for(PythonLenses(), from_python<StereoRig>({kOwner, "rig"}, rig),
                                  from_python<ImageSize>({kOwner, "images"}, view[0]),
                                  from_python<std::optional<ImageSize>>({kOwner, "size"}, view[1]),
                                  from_python<double>({kOwner, "zoom"}, view[2])));
}

std::vector<std::string> doubts_about(nb::handle rig, nb::handle images) {
  constexpr const char* kOwner = "rectification_for";
  return geometry::doubts_about(from_python<StereoRig>({kOwner, "rig"}, rig),
                                from_python<ImageSize>({kOwner, "images"}, images),
                                "read_rig's lens", "read_rig's size");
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

void make_pipeline(DepthPipeline* self, const Worker& worker, nb::handle rectification,
                   const nb::dict& keywords) {
  const auto maps = from_python<Rectification>({"depth", "rectification"}, rectification);
  StereoOptions matching;
  DepthOptions options;
  read_keywords("depth", keywords, matching, options);
  without_gil([&] { new (self) DepthPipeline(worker.context(), maps, matching, options); });
}

void run_pipeline(DepthPipeline& pipeline, const Tensor& left, const Tensor& right,
                  const Tensor& depth, const Tensor& cloud, const Tensor& disparity,
                  const Tensor& confidence, const Tensor& right_disparity, const Tensor& new_left,
                  const Tensor& new_right) {
  pipeline.run(left, right,
               {depth, cloud, disparity, confidence, right_disparity, new_left, new_right});
}

}  // namespace

void bind_geometry(nb::module_& module) {
  module.def("read_rig", read_rig_files);
  module.def("rectification_for", rectification_for, nb::arg("rig").none(), nb::arg("view"));
  module.def("doubts_about", doubts_about);
  module.def("reproject", reproject_map);
  nb::class_<DepthPipeline>(module, "DepthPipeline")
      .def("__init__", make_pipeline, nb::keep_alive<1, 2>())
      .def("run", run_pipeline, WithoutGil())
      .def("map_shape", [](const DepthPipeline& self) { return to_tuple(self.map_shape()); })
      .def("memory_bytes", &DepthPipeline::memory_bytes);
}

}  // namespace python
}  // namespace costvol
