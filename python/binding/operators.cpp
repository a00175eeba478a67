// The operators. Each takes a context, its arrays, and a tuple of options in the order of `fields`.
#include "arrays.h"
#include "costvol/census_loss.h"
#include "costvol/concat_volume.h"
#include "costvol/convex_upsample.h"
#include "costvol/correlation.h"
#include "costvol/lookup.h"
#include "costvol/plane_sweep.h"
#include "costvol/row_pairs.h"
#include "costvol/soft_argmin.h"
#include "costvol/ssim.h"
#include "costvol/volume_lookup.h"
#include "costvol/warp.h"
#include "costvol/window.h"
#include "values.h"

namespace costvol {

void fields(auto& visit, CorrelationOptions& options) {
  visit("comparison", options.comparison);
  visit("patch", options.patch);
  visit("first", options.first);
  visit("step", options.step);
  visit("kernel", options.kernel);
  visit("stride", options.stride);
  visit("padding", options.padding);
  visit("dilation", options.dilation);
  visit("groups", options.groups);
  visit("scale", options.scale);
  visit("average", options.average);
  visit("flatten", options.flatten);
}

void fields(auto& visit, RowPairsOptions& options) {
  visit("comparison", options.comparison);
  visit("scale", options.scale);
}

void fields(auto& visit, LookupOptions& options) {
  visit("radius", options.radius);
  visit("levels", options.levels);
  visit("along_rows", options.along_rows);
  visit("scale", options.scale);
}

void fields(auto& visit, SsimOptions& options) {
  visit("result", options.result);
  visit("border", options.border);
  visit("window", options.window);
  visit("size", options.size);
  visit("sigma", options.sigma);
  visit("data_range", options.data_range);
  visit("c1", options.c1);
  visit("c2", options.c2);
}

void fields(auto& visit, PhotometricOptions& options) {
  fields(visit, options.ssim);
  visit("ssim_weight", options.ssim_weight);
  visit("l1_weight", options.l1_weight);
}

void fields(auto& visit, WarpOptions& options) {
  visit("border", options.border);
  visit("deterministic", options.deterministic);
}

void fields(auto& visit, WindowOptions& options) {
  visit("size", options.size);
  visit("shift", options.shift);
}

void fields(auto& visit, ConvexUpsampleOptions& options) {
  visit("factor", options.factor);
  visit("scale", options.scale);
}

void fields(auto& visit, SoftArgminOptions& options) {
  visit("size", options.size);
  visit("align_corners", options.align_corners);
  visit("similarity", options.similarity);
}

void fields(auto& visit, VolumeLookupOptions& options) {
  visit("levels", options.levels);
  visit("radius", options.radius);
  visit("accumulate", options.accumulate);
}

void fields(auto& visit, PlaneSweepOptions& options) {
  visit("reduce", options.reduce);
  visit("groups", options.groups);
  visit("deterministic", options.deterministic);
}

void fields(auto& visit, ConcatVolumeOptions& options) {
  visit("min_disparity", options.min_disparity);
  visit("max_disparity", options.max_disparity);
  visit("mask_left", options.mask_left);
}

void fields(auto& visit, CensusLossOptions& options) {
  visit("result", options.result);
  visit("size", options.size);
}

namespace python {

template <>
struct Reader<std::array<int, 3>> {
  static void read(Place place, nb::handle value, std::array<int, 3>& target) {
    if (nb::len(value) != target.size()) place.refuse(value, "three integers");
    for (std::size_t i = 0; i < target.size(); ++i) python::read(place, value[i], target[i]);
  }
};

namespace {

// Binds the functions of one operator, whose messages start with `owner`.
template <class Options>
class Operator {
 public:
  Operator(nb::module_& module, const char* owner) : module_(module), owner_(owner) {}

  /// `function` takes a context, a view for each of `names`, and the options.
  template <std::size_t kCount>
  Operator& call(const char* name, auto function, const char* const (&names)[kCount]) {
    std::array<std::string, kCount> places;
    for (std::size_t i = 0; i < kCount; ++i) places[i] = std::string(owner_) + ": " + names[i];
    module_.def(name, [=, owner = owner_](const Context& context, const nb::tuple& arrays,
                                          const nb::tuple& values) {
      if (arrays.size() != kCount) throw nb::type_error("the wrong number of arrays");
      const auto options = from_tuple<Options>(owner, values);
      std::array<Tensor, kCount> views;
      for (std::size_t i = 0; i < kCount; ++i) views[i] = Tensor(places[i], arrays[i]);
      const nb::gil_scoped_release released;
      std::apply([&](const auto&... view) { function(context, view..., options); }, views);
    });
    return *this;
  }

  Operator& shape(const char* name, Dims (*function)(const Dims&, const Options&)) {
    module_.def(name, [=, owner = owner_](nb::handle shape, const nb::tuple& values) {
      return to_tuple(function(to_dims(shape), from_tuple<Options>(owner, values)));
    });
    return *this;
  }

  Operator& shape(const char* name, Dims (*function)(const Dims&, const Dims&)) {
    module_.def(name, [=](nb::handle first, nb::handle second) {
      return to_tuple(function(to_dims(first), to_dims(second)));
    });
    return *this;
  }

  Operator& shape(const char* name, Dims (*function)(const Dims&, const Dims&, const Options&)) {
    module_.def(
        name, [=, owner = owner_](nb::handle first, nb::handle second, const nb::tuple& values) {
          return to_tuple(
              function(to_dims(first), to_dims(second), from_tuple<Options>(owner, values)));
        });
    return *this;
  }

 private:
  nb::module_& module_;
  const char* owner_;
};

}  // namespace

void bind_operators(nb::module_& module) {
  Operator<CorrelationOptions>(module, "correlation")
      .shape("correlation_shape", correlation_shape)
      .call("correlation", correlation, {"a", "b", "out"})
      .call("correlation_backward", correlation_backward,
            {"a", "b", "grad_out", "grad_a", "grad_b"});
  Operator<RowPairsOptions>(module, "row_pairs")
      .shape("row_pairs_shape", row_pairs_shape)
      .call("row_pairs", row_pairs, {"a", "b", "out"})
      .call("row_pairs_backward", row_pairs_backward, {"a", "b", "grad_out", "grad_a", "grad_b"});
  Operator<LookupOptions>(module, "lookup")
      .shape("lookup_shape", lookup_shape)
      .call("lookup", lookup, {"a", "b", "coords", "out"})
      .call("lookup_backward", lookup_backward,
            {"a", "b", "coords", "grad_out", "grad_a", "grad_b"});
  Operator<SsimOptions>(module, "ssim")
      .shape("ssim_shape", ssim_shape)
      .call("ssim", ssim, {"a", "b", "out"})
      .call("ssim_backward", ssim_backward, {"a", "b", "grad_out", "grad_a", "grad_b"});
  Operator<PhotometricOptions>(module, "photometric_loss")
      .shape("photometric_loss_shape", photometric_loss_shape)
      .call("photometric_loss", photometric_loss, {"a", "b", "mask", "out"})
      .call("photometric_loss_backward", photometric_loss_backward,
            {"a", "b", "mask", "grad_out", "grad_a", "grad_b"});
  Operator<WarpOptions>(module, "warp")
      .shape("warp_shape", warp_shape)
      .call("warp", warp, {"image", "field", "out", "inside"})
      .call("warp_backward", warp_backward,
            {"image", "field", "grad_out", "grad_image", "grad_field"});
  Operator<ConvexUpsampleOptions>(module, "convex_upsample")
      .shape("convex_upsample_shape", convex_upsample_shape)
      .call("convex_upsample", convex_upsample, {"values", "mask", "out"})
      .call("convex_upsample_backward", convex_upsample_backward,
            {"values", "mask", "grad_out", "grad_values", "grad_mask"});
  Operator<SoftArgminOptions>(module, "soft_argmin")
      .shape("soft_argmin_shape", soft_argmin_shape)
      .call("soft_argmin", soft_argmin, {"cost", "values", "out"})
      .call("soft_argmin_backward", soft_argmin_backward,
            {"cost", "values", "grad_out", "grad_cost"});
  Operator<VolumeLookupOptions>(module, "volume_lookup")
      .shape("volume_lookup_shape", volume_lookup_shape)
      .call("volume_lookup", volume_lookup, {"volume", "position", "out"})
      .call("volume_lookup_backward", volume_lookup_backward,
            {"volume", "position", "grad_out", "grad_volume"});
  Operator<PlaneSweepOptions>(module, "plane_sweep")
      .shape("plane_sweep_shape", plane_sweep_shape)
      .call("plane_sweep", plane_sweep, {"reference", "sources", "projections", "depths", "out"})
      .call("plane_sweep_backward", plane_sweep_backward,
            {"reference", "sources", "projections", "depths", "grad_out", "grad_reference",
             "grad_sources"});
  Operator<ConcatVolumeOptions>(module, "concat_volume")
      .shape("concat_volume_shape", concat_volume_shape)
      .call("concat_volume", concat_volume, {"left", "right", "out"})
      .call("concat_volume_backward", concat_volume_backward,
            {"left", "right", "grad_out", "grad_left", "grad_right"});
  Operator<CensusLossOptions>(module, "census_loss")
      .shape("census_loss_shape", census_loss_shape)
      .call("census_loss", census_loss, {"a", "b", "mask", "out"})
      .call("census_loss_backward", census_loss_backward,
            {"a", "b", "mask", "grad_out", "grad_a", "grad_b"});
  Operator<WindowOptions>(module, "window")
      .shape("window_partition_shape", window_partition_shape)
      .shape("window_mask_shape", window_mask_shape)
      .call("window_partition", window_partition, {"map", "windows"})
      .call("window_merge", window_merge, {"windows", "map"});
  module.def("window_mask", [](const Context& context, nb::handle map_shape, nb::handle mask,
                               const nb::tuple& values) {
    const auto options = from_tuple<WindowOptions>("window", values);
    const Dims shape = to_dims(map_shape);
    const Tensor view("window_mask: mask", mask);
    without_gil([&] { window_mask(context, shape, view, options); });
  });
}

}  // namespace python
}  // namespace costvol
