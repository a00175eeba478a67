#include "stereo/grey_image.h"

#include <algorithm>
#include <utility>

#include "costvol/array.h"
#include "matching/white_level.h"

namespace costvol::stereo {
namespace {

constexpr int kCoarseWidth = 400;
constexpr int kLeastCoarseHeight = 32;

GreyImage to_grey(const Cpu& cpu, const ConstView& image, WhiteLevel white) {
  // The conversion also makes colour, which is not needed, so it goes a slab at a time.
  constexpr int kSlabRows = 128;
  GreyImage grey(size_of_image(image));
  const auto [width, height] = grey.size;
  HostVector<Colour> colour(std::int64_t{width} * std::min(kSlabRows, height));
  for (int top = 0; top < height; top += kSlabRows) {
    const ConstView slab = image.slice(0, top, std::min(top + kSlabRows, height));
    convert_image(cpu,
                  {as_source_image(slab), white, {grey.row(top), width}, {colour.data(), width}});
  }
  return grey;
}

GreyImage shrink(const Cpu& cpu, const GreyImage& image, Size block) {
  GreyImage small({image.size.width / block.width, image.size.height / block.height});
  cpu.for_rows(small.size.height, [&](int y) {
    for (int x = 0; x < small.size.width; ++x) {
      std::int64_t sum = 0;
      for (int j = 0; j < block.height; ++j) {
        for (int i = 0; i < block.width; ++i) {
          sum += image.row(y * block.height + j)[x * block.width + i];
        }
      }
      small.row(y)[x] = static_cast<Grey>(sum / block.area());
    }
  });
  return small;
}

}  // namespace

PairPyramid build_pyramid(const Context& context, const ConstView& left, const ConstView& right) {
  if (left.device().is_cuda()) {
    return build_pyramid(context, copy_to(context, left, Device::cpu()),
                         copy_to(context, right, Device::cpu()));
  }
  const Cpu cpu(context.executor());
  const auto whites = matching::find_white_levels(context, left, right, std::nullopt, nullptr);
  GreyPair full{to_grey(cpu, left, whites[0]), to_grey(cpu, right, whites[1])};
  const auto [width, height] = full.left.size;
  const int factor = divide_up(width, kCoarseWidth);
  const Size block{factor, std::clamp(height / kLeastCoarseHeight, 1, factor)};
  GreyPair coarse{shrink(cpu, full.left, block), shrink(cpu, full.right, block)};
  return {std::move(full), block, std::move(coarse)};
}

}  // namespace costvol::stereo
