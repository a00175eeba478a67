// The stereo and flow matchers, and the look at a pair that comes before them.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "costvol/diagnosis.h"
#include "costvol/flow.h"
#include "python/binding/arrays.h"
#include "python/binding/context.h"
#include "python/binding/stereo_options.h"
#include "python/binding/values.h"

namespace costvol {

constexpr auto names_of(MatchingVolume::Kind /*any*/) { return std::array{"cost", "similarity"}; }
constexpr auto names_of(PairProblem::Kind /*any*/) {
  return std::array{"swapped", "unrectified", "too_near", "too_far", "no_match", "negative_values"};
}

void fields(auto& visit, FlowOptions& options) {
  visit("preset", options.preset);
  visit("cost", options.cost);
  visit("white_level", options.white_level);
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
            new (self) Matcher(worker.context(), options);
          },
          nb::keep_alive<1, 2>())
      .def("memory_bytes", &Matcher::memory_bytes);
}

void match_stereo(StereoMatcher& matcher, const Tensor& left, const Tensor& right,
                  const Tensor& disparity, const Tensor& confidence,
                  const Tensor& right_disparity) {
  matcher.match(left, right, {disparity, confidence, right_disparity});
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

// Gives the scene's range, and each problem's kind and message. A range may lack either end.
auto diagnose(const Worker& worker, const Tensor& left, const Tensor& right,
              const nb::tuple& ends) {
  std::optional<int> min;
  std::optional<int> max;
  Reader<std::optional<int>>::read({"stereo", "min_disparity"}, ends[0], min);
  Reader<std::optional<int>>::read({"stereo", "max_disparity"}, ends[1], max);
  std::optional<DisparityRange> range;
  if (min || max) range = {min.value_or(0), max.value_or(kMaxImageSide)};
  const PairDiagnosis found =
      without_gil([&] { return diagnose_pair(worker.context(), left, right, range); });
  std::vector<std::pair<std::string, std::string>> problems;
  problems.reserve(found.problems.size());
  for (const auto& [kind, message] : found.problems) {
    problems.emplace_back(names_of(kind)[static_cast<int>(kind)], message);
  }
  return std::tuple(found.scene_range.min, found.scene_range.max, problems);
}

}  // namespace

void bind_matchers(nb::module_& module) {
  bind_matcher<StereoMatcher, StereoOptions>(module, "StereoMatcher", "stereo")
      .def("match", match_stereo, WithoutGil())
      .def("match_volume", match_volume);
  bind_matcher<FlowMatcher, FlowOptions>(module, "FlowMatcher", "flow")
      .def("match", match_flow, WithoutGil());
  module.def("diagnose_pair", diagnose);
}

}  // namespace python
}  // namespace costvol
