// Dense disparity from a rectified pair.
//
//   costvol::StereoOptions options;
//   options.range = {0, 127};
//   costvol::StereoMatcher matcher(costvol::Context::automatic(), options);
//   matcher.match(left, right, disparity);
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "costvol/bayer.h"
#include "costvol/context.h"
#include "costvol/matching.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// Both ends are included. Left pixel x with disparity d shows what right pixel x - d shows.
struct DisparityRange {
  int min = 0;
  int max = 127;

  constexpr int count() const { return max - min + 1; }
  /// Throws InvalidArgument if the range is reversed or beyond kMaxImageSide.
  void validate() const;
};

struct StereoOptions {
  static constexpr int kMaxStepPenalty = 63;
  static constexpr int kMaxJumpPenalty = 192;

  /// `accurate` also matches the other view, and then a small network refines the result.
  Preset preset = Preset::accurate;
  DisparityRange range;
  MatchingCost cost = MatchingCost::census;

  /// Gives every pixel a value: the refiner's estimate, or in `fast` that of `fill_holes`.
  bool fill = false;

  /// The value of white, with 0 for black. By default 255 for 8-bit images. Others get the smallest
  /// of 255, 1023, 4095, 16383 and 65535 that holds both, or 1 for floats; if they fill no such
  /// range, they are stretched from their lowest value to their highest. Small spots do not count,
  /// and NaN is black. An 8-bit image beside one of another type keeps 255.
  std::optional<float> white_level;

  /// The most working memory, in bytes. A frame that needs more is matched in overlapping bands.
  std::int64_t memory_limit = std::int64_t{2} << 30;

  /// The price of a disparity change of 1 px between neighbours, from 0 to 63, and of a larger one,
  /// from 0 to 192. Both shrink across image edges. Unset, they suit the matching cost.
  std::optional<int> step_penalty;
  std::optional<int> jump_penalty;

  /// This and the next two make holes in `fast`. In `accurate` they tell the refiner what to doubt.
  ///
  /// A match must beat every other disparity but its two neighbours by more than this, 0 to 99.
  int uniqueness_percent = 2;
  /// The most that the two views may disagree, in pixels. Negative turns the check off.
  int left_right_tolerance = 1;
  /// Patches of similar disparity with fewer pixels than this are removed; 0 keeps all. A pixel
  /// counts up to five times if its match is clear, and as a fraction if it is doubtful. An image
  /// too small for the size uses a sixteenth of its area.
  int speckle_size = 120;

  /// The images are raw mosaics of one channel, with this pattern.
  std::optional<BayerPattern> bayer = std::nullopt;

  /// Finds how far the right image has shifted, rolled and changed scale, and matches through that.
  bool correct_drift = true;
  /// Leaves no value where the images do not bear one out, and looks for thin bars and for
  /// things nearer than the range.
  bool require_evidence = true;
  /// Things nearer than the range are sought at a quarter of the size, up to half the image's
  /// width. Up to this disparity they get their value, and above it +infinity, which means too
  /// near. Unset, there is no limit while `range.max` has its default, and else that is the
  /// limit.
  std::optional<int> reach = std::nullopt;

  /// A file of fine-tuned weights for the refiner, which a matcher reads when it is made. Empty
  /// means the built-in ones.
  std::filesystem::path weights = {};

  /// `reach`, or what stands for it if it is unset.
  int highest_reported() const;
  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// Whether a frame's result can be trusted.
struct StereoHealth {
  float density;         ///< The share of pixels with a value, before any `fill`.
  float too_near_share;  ///< The share that is marked as too near.
  /// The drift that was corrected: at the centre, the right image was `shift` rows too low. It was
  /// also turned clockwise, and larger by the share `scale`. A keystone put its lower right and
  /// upper left corners `keystone` rows lower still, and the other two as much higher.
  float shift;
  float roll_degrees;
  float scale;
  float keystone;
  bool is_blind;       ///< A camera shows nothing but a blank or noise.
  bool is_duplicate;   ///< The two images are the same.
  bool is_swapped;     ///< The disparities are negative, which the range does not expect.
  bool is_misaligned;  ///< The images have texture, but no drift lines them up.

  /// The first of those faults in words, or null.
  const char* fault() const;
};

/// Each map is float32 (height, width) with any strides. Leave out the ones that you do not need.
struct StereoOutputs {
  /// For the left image, in pixels. NaN means no value, and +infinity too near. Required.
  View disparity;
  /// The chance that the value is within a pixel of the truth. It is 0 where there is none.
  View confidence;
  /// Right pixel x with disparity d shows what left pixel x + d shows.
  View right_disparity;
  /// It must be on the same device as `disparity`.
  StereoHealth* health = nullptr;
};

/// A caller's own comparison of each left pixel with its candidates, such as the `correlation` of
/// learned features. The matcher aggregates whole numbers:
///
///   round(scale * how much worse than `perfect` a value is), from 0 to 63; NaN gives 63
struct MatchingVolume {
  enum class Kind {
    cost,        ///< Lower is better.
    similarity,  ///< Higher is better.
  };

  /// (range.count(), height, width), of any type and strides. Index k is disparity range.min + k.
  /// Candidates outside the right image are not read.
  ConstView values;
  Kind kind = Kind::cost;
  /// The default penalties suit a scale that brings a typical wrong match to about 20.
  float scale = 1;
  /// The value of a perfect match. Unset, it is each pixel's best.
  std::optional<float> perfect;
};
constexpr auto names_of(MatchingVolume::Kind /*any*/) { return std::array{"cost", "similarity"}; }

/// Keeps its working memory between frames. Use it from one thread at a time.
///
/// Images are uint8, uint16 or of any float type, and (height, width) or (height, width, channels):
/// grey, grey and alpha, RGB or BGR, or those with alpha. Channel order and alpha have no effect.
/// The result has the same bits on every CPU, thread count and GPU.
///
/// On a CUDA context, a call whose views are all on the GPU only enqueues work, and a CUDA graph
/// can capture it after `reserve`. Host views are copied for you, and then the call waits.
class StereoMatcher {
 public:
  using Outputs = StereoOutputs;

  explicit StereoMatcher(Context context, const StereoOptions& options = {});
  ~StereoMatcher();
  StereoMatcher(StereoMatcher&& other) noexcept;
  StereoMatcher& operator=(StereoMatcher&& other) noexcept;
  /// One like this, with working memory of its own, and on a GPU with a stream of its own.
  StereoMatcher twin() const;

  void match(const ConstView& left, const ConstView& right, const View& disparity);
  void match(const ConstView& left, const ConstView& right, const StereoOutputs& outputs);

  /// Takes the costs from `volume`, in place of the options' `cost`. The images, of the volume's
  /// size, may both be left out. With them, depth edges follow image edges, and sub-pixel values
  /// are refined.
  void match(const MatchingVolume& volume, const StereoOutputs& outputs, const ConstView& left = {},
             const ConstView& right = {});

  /// Allocates now for frames up to this size, so that the first is as quick as the rest.
  /// Growing the memory, even in vain, invalidates captured graphs.
  void reserve(std::int64_t height, std::int64_t width);
  /// The same for volumes of this one's shape.
  void reserve(const MatchingVolume& volume);
  /// The working memory held, in bytes.
  std::int64_t memory_bytes() const;

  /// Changes the option for later frames. A captured graph keeps the one that it had.
  void set_reach(std::optional<int> reach);

  /// For profiling: `observer` gets each stage's name when it has run or, on CUDA, been enqueued.
  /// The names may change between versions.
  void observe_stages(std::function<void(const char* stage)> observer);

  const Context& context() const;
  const StereoOptions& options() const;

 private:
  struct State;
  explicit StereoMatcher(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Replaces each NaN of a float32 (height, width) map in place. A gap in a row takes the smaller of
/// the values at its ends, as holes mostly hide background; empty rows are filled the same way
/// along columns. A map with no value at all stays empty.
void fill_holes(const Context& context, const View& disparity);

}  // namespace costvol
#pragma GCC visibility pop
