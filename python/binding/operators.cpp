// The operators. Each takes a context, its arrays, and a tuple of options in the order of `fields`.
#include "arrays.h"
#include "costvol/correlation.h"
#include "costvol/lookup.h"
#include "costvol/row_pairs.h"
#include "costvol/ssim.h"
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

namespace python {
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
