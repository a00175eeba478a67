#include "costvol/bayer.h"

#include "core/message.h"
#include "kernels/common/mosaic.h"
#include "matching/checks.h"

namespace costvol {

void demosaic(const Context& context, const ConstView& mosaic, BayerPattern pattern,
              const View& rgb) {
  matching::check_pair("demosaic", context, {"mosaic", mosaic}, {"rgb", rgb});
  matching::check_bayer("demosaic", pattern, {mosaic});
  matching::check_field(context, {"demosaic: rgb", rgb}, mosaic.dtype(),
                        {mosaic.shape()[0], mosaic.shape()[1], 3});
  matching::check_separate({{"demosaic: rgb", rgb}}, {{"the mosaic", mosaic}});
  with_backend(context, mosaic.device(), [&](const auto& backend) {
    interpolate_mosaic(backend, {{as_source_image(mosaic), pattern}, as_source_image(rgb)});
  });
}

Array demosaiced(const Context& context, const ConstView& mosaic, BayerPattern pattern) {
  matching::check_pair("demosaic", context, {"mosaic", mosaic}, {"mosaic", mosaic});
  Array rgb(mosaic.dtype(), {mosaic.shape()[0], mosaic.shape()[1], 3}, mosaic.device());
  demosaic(context, mosaic, pattern, rgb);
  return rgb;
}

}  // namespace costvol
