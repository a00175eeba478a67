// FlowMatcher: checks the arguments, owns the memory, and brings host data to and from a GPU.
#include <utility>

#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/flow.h"
#include "flow/pipeline.h"
#include "matching/checks.h"
#include "matching/side_lane.h"
#include "matching/staging.h"
#include "matching/white_level.h"
#include "network/weights.h"

namespace costvol {
namespace {

void check_views(const Context& context, const ConstView& first, const ConstView& second,
                 const FlowOutputs& outputs, const ConstView& initial) {
  matching::check_pair("flow", context, {"first", first}, {"second", second});
  const Dims map_shape{first.shape()[0], first.shape()[1]};
  const Dims flow_shape{map_shape[0], map_shape[1], 2};
  const matching::NamedView flow{"flow: flow", outputs.flow};
  const matching::NamedView confidence{"flow: confidence", outputs.confidence};
  const matching::NamedView occlusion{"flow: occlusion", outputs.occlusion};
  matching::check_field(context, flow, DType::float32, flow_shape);
  if (confidence.view) matching::check_field(context, confidence, DType::float32, map_shape);
  if (occlusion.view) matching::check_field(context, occlusion, DType::uint8, map_shape);
  if (initial)
    matching::check_field(context, {"flow: initial", initial}, DType::float32, flow_shape);
  matching::check_separate({flow, confidence, occlusion},
                           {{"an image", first}, {"an image", second}});
}

}  // namespace

void FlowOptions::validate() const {
  matching::check_options("flow", preset, cost, white_level);
  matching::check_bayer("flow", bayer);
  if (cost == MatchingCost::abs_diff) {
    fail("flow: cost is abs_diff; it must be census, multiply or subtract");
  }
}

struct FlowMatcher::State {
  Context context;
  FlowOptions options;
  flow::Settings settings;
  matching::StageObserver observer{};
  matching::WorkingMemory memory{};
  network::Weights weights{};

  template <class Backend>
  void match(const Backend& backend, const ConstView& first, const ConstView& second,
             const FlowOutputs& outputs, const ConstView& initial) const {
    Arena arena(memory.data());
    const flow::Workspace workspace(arena, size_of_image(first), settings);
    flow::Pipeline pipeline(backend, settings, workspace, observer);
    const auto uploaded = [&](const ConstView& input) {
      return matching::Staging(context, workspace.scratch.data).upload(input);
    };

    const auto whites = matching::find_white_levels(context, first, second, options.white_level,
                                                    workspace.extremes);
    pipeline.take_second(uploaded(second), whites[1]);
    pipeline.take_first(uploaded(first), whites[0]);
    if (initial) pipeline.take_hint(uploaded(initial));
    pipeline.find_flow();
    if (settings.has_refiner) pipeline.refine(weights.layers());

    matching::Staging staging(context, workspace.scratch.data);
    const FlowOutputs written{staging.stand_in(outputs.flow), staging.stand_in(outputs.confidence),
                              staging.stand_in(outputs.occlusion)};
    pipeline.write(written);
    staging.deliver(written.flow, outputs.flow);
    staging.deliver(written.confidence, outputs.confidence);
    staging.deliver(written.occlusion, outputs.occlusion);
  }
};

FlowMatcher::FlowMatcher(Context context, const FlowOptions& options)
    : state_(std::make_unique<State>(
          State{std::move(context), options, flow::settings_for(options)})) {
  options.validate();
  if (state_->settings.has_refiner)
    state_->weights = {state_->context, network::Task::flow, options.weights};
}

FlowMatcher::FlowMatcher(std::unique_ptr<State> state) : state_(std::move(state)) {}
FlowMatcher::~FlowMatcher() = default;
FlowMatcher::FlowMatcher(FlowMatcher&& other) noexcept = default;
FlowMatcher& FlowMatcher::operator=(FlowMatcher&& other) noexcept = default;

FlowMatcher FlowMatcher::twin() const {
  return FlowMatcher(std::make_unique<State>(State{.context = matching::twin_of(context()),
                                                   .options = options(),
                                                   .settings = state_->settings,
                                                   .weights = state_->weights}));
}

void FlowMatcher::match(const ConstView& first, const ConstView& second, const View& flow,
                        const ConstView& initial) {
  match(first, second, FlowOutputs{flow, {}, {}}, initial);
}

void FlowMatcher::match(const ConstView& first, const ConstView& second, const FlowOutputs& outputs,
                        const ConstView& initial) {
  check_views(context(), first, second, outputs, initial);
  matching::check_bayer("flow", options().bayer, {first, second});
  reserve(first.shape()[0], first.shape()[1]);
  with_backend(context(), context().device(), [&](const auto& backend) {
    state_->match(backend, first, second, outputs, initial);
  });
}

void FlowMatcher::reserve(std::int64_t height, std::int64_t width) {
  matching::check_image_size("flow", height, width);
  if (height * width > kMaxFlowPixels) {
    fail("flow: the images are ", width, "x", height, "; they must have at most ", kMaxFlowPixels,
         " pixels");
  }
  const Size size{static_cast<int>(width), static_cast<int>(height)};
  const std::int64_t bytes = bytes_for<flow::Workspace>(size, state_->settings);
  if (bytes <= memory_bytes()) return;
  state_->memory.grow(context(), bytes, bytes);
  // Wide loads take in the rows' padding, and drop it. Checkers of GPU memory cannot see that.
  if (const Device device = context().device(); device.is_cuda()) {
    gpu::clear(device.index, context().stream(), state_->memory.data(), bytes);
  }
}

std::int64_t FlowMatcher::memory_bytes() const { return state_->memory.bytes(); }

void FlowMatcher::observe_stages(std::function<void(const char* stage)> observer) {
  state_->observer = std::move(observer);
}

const Context& FlowMatcher::context() const { return state_->context; }
const FlowOptions& FlowMatcher::options() const { return state_->options; }

}  // namespace costvol
