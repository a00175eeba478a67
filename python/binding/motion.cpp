// The motion pipeline.
#include "costvol/motion.h"

#include "arrays.h"
#include "context.h"
#include "depth_values.h"

namespace costvol::python {
namespace {

void make_motion(MotionPipeline* self, const Worker& worker, nb::handle rectification,
                 const nb::dict& keywords) {
  const auto maps = from_python<Rectification>({"motion", "rectification"}, rectification);
  MotionOptions options;
  Keywords given("motion", keywords);
  fields(given, options.stereo);
  fields(given, options.depth);
  given("flow_weights", options.flow.weights);
  given("remove_camera_motion", options.remove_camera_motion);
  given.finish();
  close_given_range(keywords, options.stereo);
  options.flow.preset = options.stereo.preset;
  without_gil([&] { new (self) MotionPipeline(worker.context(), maps, options); });
}

bool run_motion(MotionPipeline& pipeline, const Tensor& left, const Tensor& right,
                const nb::dict& frame, const Tensor& disparity, const Tensor& flow,
                const Tensor& next_disparity, const Tensor& motion, const Tensor& moving) {
  const MotionOutputs outputs{disparity, flow,   next_disparity,
                              motion,    moving, depth_outputs(frame)};
  return without_gil([&] { return pipeline.run(left, right, outputs); });
}

nb::tuple read_camera(const MotionPipeline& pipeline) {
  const CameraMotion camera = without_gil([&] { return pipeline.camera(); });
  return nb::make_tuple(matrix_to_numpy(camera.stored_step.matrix()),
                        matrix_to_numpy(camera.stored_pose.matrix()),
                        matrix_to_numpy(camera.covariance), camera.inlier_share,
                        camera.is_known() ? nb::none() : to_python(camera.fault));
}

}  // namespace

void bind_motion(nb::module_& module) {
  nb::class_<MotionPipeline>(module, "MotionPipeline")
      .def("__init__", make_motion, nb::keep_alive<1, 2>())
      .def("run", run_motion)
      .def("set_options",
           [](MotionPipeline& self, const nb::dict& keywords) {
             self.set_options(depth_options(keywords));
           })
      .def("scan_layout",
           [](const MotionPipeline& self) { return to_tuple(self.depth().scan_layout()); })
      .def("camera", read_camera)
      .def("reset", &MotionPipeline::reset)
      .def("map_shape", [](const MotionPipeline& self) { return to_tuple(self.map_shape()); })
      .def("memory_bytes", &MotionPipeline::memory_bytes);
}

}  // namespace costvol::python
