// The stereo and flow matchers, and the look at a pair that comes before them.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "arrays.h"
#include "context.h"
#include "costvol/diagnosis.h"
#include "costvol/flow.h"
#include "costvol/message.h"
#include "rig_values.h"
#include "stereo_options.h"

namespace costvol {

void fields(auto& visit, RangeRequest& request) {
  visit("min_disparity", request.min);
  visit("max_disparity", request.max);
  visit("force", request.force);
  visit("bayer", request.bayer);
  visit("yuv", request.yuv);
  visit("for_sequence", request.is_for_sequence);
}

void fields(auto& visit, FlowOptions& options) {
  visit("preset", options.preset);
  visit("cost", options.cost);
  visit("white_level", options.white_level);
  visit("bayer", options.bayer);
  visit("weights", options.weights);
}

void fields(auto& visit, MatchingVolume& volume) {
  visit("kind", volume.kind);
  visit("scale", volume.scale);
  visit("perfect", volume.perfect);
}

namespace python {
namespace {

template <class Matcher, class Options>
nb::class_<Matcher> bind_matcher(nb::module_& module, const char* name, const char* owner) {
  return nb::class_<Matcher>(module, name)
      .def(
          "__init__",
          [owner](Matcher* self, const Worker& worker, const nb::dict& keywords) {
            Options options;
            read_keywords(owner, keywords, options);
            if constexpr (std::is_same_v<Options, StereoOptions>)
              close_given_range(keywords, options);
            new (self) Matcher(worker.context(), options);
          },
          nb::keep_alive<1, 2>())
      .def(
          "reserve",
          [](Matcher& matcher, std::int64_t height, std::int64_t width) {
            matcher.reserve(height, width);
          },
          WithoutGil())
      .def("memory_bytes", &Matcher::memory_bytes);
}

void match_stereo(StereoMatcher& matcher, const Tensor& left, const Tensor& right,
                  const Tensor& disparity, const Tensor& confidence, const Tensor& right_disparity,
                  const Tensor& health) {
  matcher.match(left, right, {disparity, confidence, right_disparity, health_in(health)});
}

// Gives the fields in their order, and then the fault.
nb::tuple read_health(const nb::bytes& record) {
  StereoHealth health{};
  std::memcpy(&health, record.c_str(), std::min(record.size(), sizeof health));
  const char* const fault = health.fault();
  return nb::make_tuple(health.density, health.too_near_share, health.shift, health.roll_degrees,
                        health.scale, health.keystone, health.is_blind, health.is_duplicate,
                        health.is_swapped, health.is_misaligned,
                        fault != nullptr ? nb::cast(fault) : nb::none());
}

void match_volume(StereoMatcher& matcher, const Tensor& values, const nb::tuple& meaning,
                  const Tensor& left, const Tensor& right, const Tensor& disparity) {
  auto volume = from_tuple<MatchingVolume>("stereo", meaning);
  volume.values = values;
  without_gil([&] { matcher.match(volume, {disparity, {}, {}}, left, right); });
}

void match_flow(FlowMatcher& matcher, const Tensor& first, const Tensor& second,
                const Tensor& initial, const Tensor& flow, const Tensor& confidence,
                const Tensor& occlusion) {
  matcher.match(first, second, {flow, confidence, occlusion}, initial);
}

// Gives the range to match with, the scene's own, each problem's kind and message, and the reach.
auto look_at_pair(const Worker& worker, const Tensor& left, const Tensor& right,
                  const nb::tuple& asked, nb::handle rectification) {
  const auto request = from_tuple<RangeRequest>("stereo", asked);
  const auto maps =
      from_python<std::optional<Rectification>>({"stereo", "rectification"}, rectification);
  const RangeChoice choice = without_gil([&] {
    return maps ? choose_range(worker.context(), *maps, left, right, request)
                : choose_range(worker.context(), left, right, request);
  });
  std::vector<std::pair<std::string, std::string>> problems;
  problems.reserve(choice.diagnosis.problems.size());
  for (const PairProblem& problem : choice.diagnosis.problems)
    problems.emplace_back(name_of(problem.kind), problem.message);
  const auto ends_of = [](DisparityRange range) { return std::pair(range.min, range.max); };
  return std::tuple(ends_of(choice.range), ends_of(choice.diagnosis.scene_range), problems,
                    choice.reach);
}

void fill_copy(const Worker& worker, const Tensor& disparity, const Tensor& filled) {
  if (disparity.dtype() != DType::float32)
    fail("fill_holes: disparity is ", to_string(disparity.dtype()), "; it must be float32");
  if (disparity.data() != filled.data() || disparity.strides() != filled.strides())
    copy(worker.context(), disparity, filled);
  fill_holes(worker.context(), filled);
}

void demosaic_image(const Worker& worker, const Tensor& mosaic, nb::handle name,
                    const Tensor& rgb) {
  const auto pattern = from_python<BayerPattern>({"demosaic", "pattern"}, name);
  without_gil([&] { demosaic(worker.context(), mosaic, pattern, rgb); });
}

nb::tuple shape_in_colour(const Tensor& yuv, nb::handle name) {
  return to_tuple(rgb_shape(yuv, from_python<YuvFormat>({"yuv_to_rgb", "format"}, name)));
}

void convert_to_rgb(const Worker& worker, const Tensor& yuv, nb::handle name, const Tensor& rgb) {
  const auto format = from_python<YuvFormat>({"yuv_to_rgb", "format"}, name);
  without_gil([&] { yuv_to_rgb(worker.context(), yuv, format, rgb); });
}

}  // namespace

void bind_matchers(nb::module_& module) {
  bind_matcher<StereoMatcher, StereoOptions>(module, "StereoMatcher", "stereo")
      .def("match", match_stereo, WithoutGil())
      .def("match_volume", match_volume);
  bind_matcher<FlowMatcher, FlowOptions>(module, "FlowMatcher", "flow")
      .def("match", match_flow, WithoutGil());
  module.def("choose_range", look_at_pair, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none());
  module.def("read_health", read_health);
  module.attr("HEALTH_BYTES") = sizeof(StereoHealth);
  module.def("demosaic", demosaic_image);
  module.def("rgb_shape", shape_in_colour);
  module.def("yuv_to_rgb", convert_to_rgb);
  module.def("fill_holes", fill_copy, WithoutGil());
}

}  // namespace python
}  // namespace costvol
