#include "geometry/rectifier.h"

#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/field.h"
#include "geometry/rig_checks.h"
#include "matching/checks.h"

namespace costvol {
namespace {

using geometry::RemapTable;

void check_map(const char* name, const ConstView& map, ImageSize size) {
  require_flow_field(name, map);
  require_host(name, map);
  if (image_size(map) != size)
    fail(name, " is ", size_text(map), "; it must have the rig's size, ", to_string(size));
}

// Both tables, and then the flags of the rows, in one block. The rows' padding must be zeros, as it
// is read as places too.
struct Tables {
  Tables(Arena& arena, ImageSize size) {
    for (auto& raster : rasters)
      raster = take_raster<std::int32_t>(arena, {size.width, size.height});
    unseen_rows = arena.take<std::int32_t>(size.height);
  }

  void encode(int side, const ConstView& map, ImageSize raw) const {
    for_pixels(map, [&](std::int64_t x, std::int64_t y) {
      const std::int32_t across = RemapTable::encode(map.at<float>(y, x, 0), raw.width);
      const std::int32_t down = RemapTable::encode(map.at<float>(y, x, 1), raw.height);
      const bool is_outside = across == RemapTable::kOutside || down == RemapTable::kOutside;
      rasters[2 * side].row(static_cast<int>(y))[x] = is_outside ? RemapTable::kOutside : across;
      rasters[2 * side + 1].row(static_cast<int>(y))[x] = is_outside ? 0 : down;
      if (is_outside) unseen_rows[y] = 1;
    });
  }

  Raster<std::int32_t> rasters[4];
  std::int32_t* unseen_rows;
};

Tables tables_in(const Array& block, ImageSize size) {
  Arena arena(block.data());
  return {arena, size};
}

void check_side(const Context& context, const ConstView& raw, const matching::NamedView& rectified,
                ImageSize size) {
  Dims shape = raw.shape();
  shape[0] = size.height;
  shape[1] = size.width;
  matching::check_field(context, rectified, raw.dtype(), shape);
  if (raw.device() != context.device() || rectified.view.device() != context.device()) {
    fail(rectified.name, " and its raw image must be on ", to_string(context.device()));
  }
}

}  // namespace

Rectifier::Rectifier(Context context, const Rectification& rectification) {
  const auto& [rig, raw_size, left_map, right_map] = rectification;
  rig.validate();
  if (!rig.size) fail("rectification: rig.size is missing");
  State state{std::move(context), *rig.size, rig};
  if (left_map || right_map) {
    check_map("rectification: left_map", left_map, *rig.size);
    check_map("rectification: right_map", right_map, *rig.size);
    require_between("rectification: raw_size.width", raw_size.width, 2, kMaxImageSide);
    require_between("rectification: raw_size.height", raw_size.height, 2, kMaxImageSide);
    state.raw_size = raw_size;
    const ImageSize size = image_size(rig.along_rows(left_map));
    const Array block(DType::uint8, {bytes_for<Tables>(size)});
    std::fill_n(&block.at<std::uint8_t>(0), block.shape()[0], 0);
    tables_in(block, size).encode(0, rig.along_rows(left_map), raw_size);
    tables_in(block, size).encode(1, rig.along_rows(right_map), raw_size);
    const Device device = state.context.device();
    state.memory = device.is_cuda() ? copy_to(state.context, block, device) : block;
    const Tables tables = tables_in(state.memory, size);
    state.left = {tables.rasters[0], tables.rasters[1]};
    state.right = {tables.rasters[2], tables.rasters[3]};
    state.unseen_rows = tables.unseen_rows;
  }
  state_ = std::make_shared<const State>(std::move(state));
}

void Rectifier::rectify(const ConstView& left, const ConstView& right, const View& rectified_left,
                        const View& rectified_right) const {
  const Context& context = state_->context;
  matching::check_pair("rectify", context, {"left", left}, {"right", right});
  geometry::check_calibrated_size(state_->raw_size, image_size(left));
  const matching::NamedView new_left{"rectify: rectified_left", rectified_left};
  const matching::NamedView new_right{"rectify: rectified_right", rectified_right};
  check_side(context, left, new_left, *state_->rig.size);
  check_side(context, right, new_right, *state_->rig.size);
  matching::check_separate({new_left, new_right}, {{"an image", left}, {"an image", right}});
  if (!state_->memory) {
    copy(context, left, rectified_left);
    copy(context, right, rectified_right);
    return;
  }
  with_backend(context, context.device(), [&](const auto& backend) {
    geometry::remap(backend, {{state_->left, left, state_->rig.along_rows(rectified_left)},
                              {state_->right, right, state_->rig.along_rows(rectified_right)}});
  });
}

}  // namespace costvol
