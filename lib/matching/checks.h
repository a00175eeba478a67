// The rules that both matchers have for their arguments. `caller` starts each message.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "costvol/bayer.h"
#include "costvol/matching.h"

namespace costvol::matching {

struct NamedView {
  const char* name;
  ConstView view;
};

void check_options(const char* caller, Preset preset, MatchingCost cost,
                   std::optional<float> white_level);
void check_white_level(const char* caller, std::optional<float> white_level);

/// If there is a pattern, the images that are given must be mosaics.
void check_bayer(const char* caller, std::optional<BayerPattern> pattern,
                 std::initializer_list<ConstView> images = {});

void check_image_size(const char* caller, std::int64_t height, std::int64_t width);
void check_pair(const char* caller, const Context& context, const NamedView& first,
                const NamedView& second);

/// A field that belongs to the images. Here and below, a name reads like "flow: confidence".
void check_field(const Context& context, const NamedView& field, DType dtype, const Dims& shape);

/// No output may overlap an input, which is named like "an image", or another output. Absent views
/// are skipped.
void check_separate(std::initializer_list<NamedView> outputs,
                    std::initializer_list<NamedView> inputs);

}  // namespace costvol::matching
