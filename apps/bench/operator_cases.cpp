#include "operator_cases.h"

namespace costvol::bench {

Dims OperatorCase::out_shape() const {
  if (const auto* local = std::get_if<CorrelationOptions>(&options)) {
    return correlation_shape(shape, *local);
  }
  if (const auto* lookup = std::get_if<LookupOptions>(&options)) {
    return lookup_shape(shape, *lookup);
  }
  return row_pairs_shape(shape, shape);
}

Dims OperatorCase::input_strides() const {
  if (!has_other_layout) return dense_strides(shape);
  const std::int64_t image = shape[1] * shape[2] * shape[3];
  if (std::holds_alternative<RowPairsOptions>(options)) {
    return {image, shape[2], 1, shape[1] * shape[2]};
  }
  return {image, 1, shape[1] * shape[3], shape[1]};
}

double OperatorCase::terms() const {
  const auto inputs = static_cast<double>(element_count(shape));
  if (const auto* local = std::get_if<CorrelationOptions>(&options)) {
    return inputs * local->patch.x * local->patch.y;
  }
  if (const auto* lookup = std::get_if<LookupOptions>(&options)) {
    return inputs * lookup->levels * (2 * lookup->radius.x + 2) *
           (lookup->along_rows ? 1 : 2 * lookup->radius.y + 2);
  }
  return inputs * static_cast<double>(shape[2]);
}

bool OperatorCase::multiplies() const {
  if (const auto* local = std::get_if<CorrelationOptions>(&options)) {
    return local->comparison == Comparison::multiply;
  }
  const auto* pairs = std::get_if<RowPairsOptions>(&options);
  return pairs == nullptr || pairs->comparison == Comparison::multiply;
}

std::vector<OperatorCase> operator_cases() {
  const auto subtracting = [](CorrelationOptions options) {
    options.comparison = Comparison::subtract;
    return options;
  };
  const CorrelationOptions flownetc = flownet_correlation({});
  const CorrelationOptions pwc = sampler_correlation({.patch_size = 9});
  const CorrelationOptions stereo = sampler_correlation({.patch_size = {81, 1}});
  CorrelationOptions gwcnet = disparity_correlation(0, 47);
  gwcnet.groups = 40;
  const RowPairsOptions distance{Comparison::subtract, 1};
  return {{"flownetc", {4, 256, 48, 64}, flownetc},
          {"pwc", {8, 64, 96, 128}, pwc},
          {"stereo", {4, 128, 96, 312}, stereo},
          {"k3",
           {4, 64, 96, 128},
           sampler_correlation({.kernel_size = 3, .patch_size = 9, .padding = 1})},
          {"flownetc_subtract", {4, 256, 48, 64}, subtracting(flownetc)},
          {"pwc_subtract", {8, 64, 96, 128}, subtracting(pwc)},
          {"row_difference", {2, 96, 312, 64}, distance},
          {"row_product", {2, 96, 312, 256}, RowPairsOptions{}},
          {"lookup", {1, 256, 135, 240}, LookupOptions{}},
          // Neighbours of those, which show that no shape is special.
          {"flownetc_odd", {4, 256, 47, 67}, flownetc},
          {"pwc_odd", {8, 64, 95, 131}, pwc},
          {"pwc_c96", {8, 96, 96, 128}, pwc},
          {"pwc_patch7", {8, 64, 96, 128}, sampler_correlation({.patch_size = 7})},
          {"pwc_channels_last", {8, 64, 96, 128}, pwc, true},
          {"stereo_odd", {4, 128, 94, 311}, stereo},
          {"gwcnet", {1, 320, 96, 312}, gwcnet},
          {"row_difference_odd", {2, 96, 311, 96}, distance},
          {"row_product_odd", {2, 96, 311, 256}, RowPairsOptions{}},
          {"row_product_channels_first", {2, 96, 312, 256}, RowPairsOptions{}, true},
          {"lookup_rows", {1, 256, 135, 240}, LookupOptions{4, 4, true, {}}}};
}

}  // namespace costvol::bench
