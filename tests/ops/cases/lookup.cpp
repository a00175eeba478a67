#include "tests/ops/cases/lookup.h"

#include "tests/ops/cases/list.h"
#include "tests/ops/reference_volumes.h"

namespace costvol::test {
namespace {

Operator lookup_near_rest(const Dims& shape, double noise, const LookupOptions& options) {
  Random random(static_cast<int>(shape[1]));
  return lookup_of(shape, shape, grid_coords(shape, shape, noise, random), options);
}

std::vector<Operator> small_lookups(const Dims& shape) {
  return {lookup_near_rest(shape, 2, {1, 2, false, {}}),
          lookup_near_rest(shape, 2, {2, 2, true, {}})};
}

std::vector<Operator> thin_lookups(const Dims& shape) {
  return {lookup_near_rest(shape, 1, {{1, 0}, 2, true, {}}),
          lookup_near_rest(shape, 1, {0, 1, false, {}})};
}

Operator bulky_lookup() { return lookup_near_rest({1, 1, 64, 512}, 1, {4, 1, false, {}}); }

std::vector<TimedCase> timed_lookups() {
  std::vector<TimedCase> cases;
  const auto add = [&](const char* name, const Dims& shape, const LookupOptions& options) {
    const double terms = static_cast<double>(element_count(shape)) * options.levels *
                         (2 * options.radius.x + 2) *
                         (options.along_rows ? 1 : 2 * options.radius.y + 2);
    add_both_passes(cases, name, lookup_of(shape, shape, {}, options), {terms});
  };
  add("lookup", {1, 256, 135, 240}, {});
  add("lookup_rows", {1, 256, 135, 240}, {4, 4, true, {}});
  return cases;
}

}  // namespace

Operator lookup_of(const Dims& a_shape, const Dims& b_shape, const Array& coords,
                   const LookupOptions& options) {
  OperatorInput places{.name = "coords",
                       .shape = {a_shape[0], 2, a_shape[2], a_shape[3]},
                       .content = OperatorInput::Content::coordinates,
                       .has_gradient = false};
  if (coords) places.make_values = [=] { return coords; };
  return {concat("lookup ", to_string(a_shape), " ", to_string(b_shape), " radius ",
                 text_of(options.radius), " levels ", options.levels,
                 options.along_rows ? " along rows" : ""),
          {{"a", a_shape}, {"b", b_shape}, places},
          lookup_shape(a_shape, options),
          [=](auto& context, auto& in, auto& out) {
            lookup(context, in[0], in[1], in[2], out, options);
          },
          [=](auto& context, auto& in, auto& grad_out, auto& grad) {
            lookup_backward(context, in[0], in[1], in[2], grad_out, grad[0], grad[1], options);
          },
          [=](auto& in, auto& grad_out) {
            return reference::lookup(in[0], in[1], in[2], grad_out, options);
          }};
}

Array grid_coords(const Dims& a_shape, const Dims& b_shape, double noise, Random& random) {
  Array coords = zeros({a_shape[0], 2, a_shape[2], a_shape[3]});
  std::int64_t index = 0;
  for (double& value : values_of(coords)) {
    const Dims at = indices_of(index++, coords.shape());
    const int axis = at[1] == 0 ? 3 : 2;
    const double place =
        static_cast<double>(at[axis] * b_shape[axis]) / static_cast<double>(a_shape[axis]);
    value = static_cast<float>(place + random.real(-noise, noise));
  }
  return coords;
}

OperatorEntry lookup_entry() { return {small_lookups, thin_lookups, bulky_lookup, timed_lookups}; }

}  // namespace costvol::test
