// The words for the public enums, in their enumerators' order. The command and Python share them.
#pragma once

#include <array>

namespace costvol {

enum class ChannelOrder;
enum class Comparison;
enum class Lens;
enum class MatchingCost;
enum class Preset;
enum class SsimBorder;
enum class SsimResult;
enum class SsimWindow;
enum class WarpBorder;

constexpr auto names_of(ChannelOrder /*any*/) { return std::array{"rgb", "bgr"}; }
constexpr auto names_of(Comparison /*any*/) { return std::array{"multiply", "subtract"}; }
constexpr auto names_of(SsimResult /*any*/) { return std::array{"map", "image_means", "mean"}; }
constexpr auto names_of(SsimBorder /*any*/) { return std::array{"zero", "reflect", "valid"}; }
constexpr auto names_of(SsimWindow /*any*/) { return std::array{"gaussian", "box"}; }
constexpr auto names_of(WarpBorder /*any*/) { return std::array{"zero", "edge"}; }
constexpr auto names_of(Lens /*any*/) { return std::array{"pinhole", "fisheye"}; }
constexpr auto names_of(Preset /*any*/) { return std::array{"fast", "accurate"}; }
constexpr auto names_of(MatchingCost /*any*/) {
  return std::array{"census", "abs_diff", "multiply", "subtract"};
}

}  // namespace costvol
