// Dense optical flow between two frames.
//
//   costvol::FlowMatcher matcher(costvol::Context::automatic());
//   costvol::Array flow(costvol::DType::float32, {height, width, 2});
//   matcher.match(first, second, flow);
#pragma once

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

/// The most pixels that a frame may have.
inline constexpr std::int64_t kMaxFlowPixels = std::int64_t{1} << 29;

struct FlowOptions {
  /// `accurate` also finds small objects that move far, and follows zoom and slant more closely,
  /// and has a small network refine the result.
  Preset preset = Preset::accurate;
  /// `census`, `multiply` or `subtract`.
  MatchingCost cost = MatchingCost::census;
  /// The value of white, as in StereoOptions. A live camera should set it.
  std::optional<float> white_level = std::nullopt;
  /// The images are raw mosaics of one channel, with this pattern.
  std::optional<BayerPattern> bayer = std::nullopt;
  /// A file of fine-tuned weights for the refiner, as in StereoOptions.
  std::filesystem::path weights = {};

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// Each has any strides. Leave out the ones that you do not need.
struct FlowOutputs {
  /// Float32 (height, width, 2), and finite everywhere. Pixel (x, y) of the first frame moves to
  /// (x + u, y + v) of the second. Required.
  View flow;
  /// Float32 (height, width): the chance that the flow is within a pixel of the truth.
  View confidence;
  /// Uint8 (height, width): 255 where the pixel is hidden in the second frame or leaves it, else 0.
  View occlusion;
};

/// Keeps its working memory between frames, and nothing else. Use it from one thread at a time.
///
/// Images are as for StereoMatcher: of any element type, grey or colour, with any strides. The
/// result is the same on every CPU, thread count and GPU.
///
/// On a CUDA context, a call whose views are all on the GPU only enqueues work, and a CUDA graph
/// can capture it after `reserve`. Host views are copied for you, and then the call waits.
class FlowMatcher {
 public:
  using Outputs = FlowOutputs;

  explicit FlowMatcher(Context context, const FlowOptions& options = {});
  ~FlowMatcher();
  FlowMatcher(FlowMatcher&& other) noexcept;
  FlowMatcher& operator=(FlowMatcher&& other) noexcept;
  /// One like this, with working memory of its own, and on a GPU with a stream of its own.
  FlowMatcher twin() const;

  /// `initial` is a guess like the result, such as the previous frame's flow, and may be the very
  /// view that is written. It is tried beside the usual candidates, so a wrong one does little harm
  /// and a right one extends the range. NaN means no guess.
  void match(const ConstView& first, const ConstView& second, const View& flow,
             const ConstView& initial = {});
  void match(const ConstView& first, const ConstView& second, const FlowOutputs& outputs,
             const ConstView& initial = {});

  /// Allocates now for frames up to this size, so that the first is as quick as the rest.
  /// Growing the memory, even in vain, invalidates captured graphs.
  void reserve(std::int64_t height, std::int64_t width);
  /// The working memory held, in bytes.
  std::int64_t memory_bytes() const;

  /// For profiling: `observer` gets each stage's name when it has run or, on CUDA, been enqueued.
  void observe_stages(std::function<void(const char* stage)> observer);

  const Context& context() const;
  const FlowOptions& options() const;

 private:
  struct State;
  explicit FlowMatcher(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace costvol
#pragma GCC visibility pop
