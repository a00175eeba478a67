#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/stereo.h"
#include "kernels/stereo/fill.h"

namespace costvol {

void fill_holes(const Context& context, const View& disparity) {
  constexpr const char* kName = "fill_holes: disparity";
  require_float_map(kName, disparity);
  require_reachable(kName, disparity, context);
  require_between("fill_holes: height", disparity.shape()[0], 0, kMaxImageSide);
  require_between("fill_holes: width", disparity.shape()[1], 0, kMaxImageSide);
  if (element_count(disparity.shape()) == 0) return;
  require_distinct_elements(kName, disparity);
  with_backend(context, disparity.device(), [&](const auto& backend) {
    stereo::fill_gaps(backend, {size_of_image(disparity), as_float_map(disparity)});
  });
}

}  // namespace costvol
