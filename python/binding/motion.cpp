// The motion pipeline.
#include "costvol/motion.h"

#include "arrays.h"
#include "context.h"
#include "rig_values.h"
#include "stereo_options.h"

namespace costvol::python {
namespace {

void make_motion(MotionPipeline* self, const Worker& worker, nb::handle rectification,
                 const nb::dict& keywords) {
  const auto maps = from_python<Rectification>({"motion", "rectification"}, rectification);
  MotionOptions options;
  Keywords given("motion", keywords);
  fields(given, options.stereo);
  given("flow_weights", options.flow.weights);
  given("remove_camera_motion", options.remove_camera_motion);
  given.finish();
  close_given_range(keywords, options.stereo);
  options.flow.preset = options.stereo.preset;
  without_gil([&] { new (self) MotionPipeline(worker.context(), maps, options); });
}

bool run_motion(MotionPipeline& pipeline, const Tensor& left, const Tensor& right,
                const Tensor& disparity, const Tensor& flow, const Tensor& next_disparity,
                const Tensor& motion, const Tensor& moving) {
  return pipeline.run(left, right, {disparity, flow, next_disparity, motion, moving});
}

template <class Matrix>
nb::object as_numpy(const Matrix& matrix) {
  const Array array(DType::float64, {matrix.rows(), matrix.cols()});
  for (Eigen::Index i = 0; i < matrix.size(); ++i)
    array.at<double>(i / matrix.cols(), i % matrix.cols()) =
        matrix(i / matrix.cols(), i % matrix.cols());
  return to_numpy(array);
}

nb::tuple read_camera(const MotionPipeline& pipeline) {
  const CameraMotion camera = without_gil([&] { return pipeline.camera(); });
  return nb::make_tuple(as_numpy(camera.stored_step.matrix()),
                        as_numpy(camera.stored_pose.matrix()), as_numpy(camera.covariance),
                        camera.inlier_share,
                        camera.is_known() ? nb::none() : to_python(camera.fault));
}

}  // namespace

void bind_motion(nb::module_& module) {
  nb::class_<MotionPipeline>(module, "MotionPipeline")
      .def("__init__", make_motion, nb::keep_alive<1, 2>())
      .def("run", run_motion, WithoutGil())
      .def("camera", read_camera)
      .def("reset", &MotionPipeline::reset)
      .def("map_shape", [](const MotionPipeline& self) { return to_tuple(self.map_shape()); })
      .def("memory_bytes", &MotionPipeline::memory_bytes);
}

}  // namespace costvol::python
