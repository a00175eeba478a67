#include "costvol/flow.h"

#include "commands.h"
#include "costvol/field.h"
#include "device_arrays.h"
#include "frames/run.h"
#include "images.h"
#include "matcher_options.h"
#include "run_options.h"

namespace costvol::cli {
namespace {

struct FlowArguments {
  std::string first;
  std::string second;
  std::string output;
  std::string initial;
  std::string picture;
  std::string confidence;
  std::string occlusion;
  std::optional<float> max_flow;
  bool warm_start = false;
  bool check = false;
  FlowOptions matcher;
  FrameSelection selection;
  RunOptions run;
};

struct FlowMaps {
  Array flow;
  Array confidence;
  Array occlusion;
};

struct Lengths {
  Mean mean;
  double longest = 0;
};

Lengths lengths_of(const Array& flow) {
  Lengths lengths;
  const auto* const values = static_cast<const float*>(flow.data());
  for (std::int64_t i = 0, count = element_count(flow.shape()); i < count; i += 2) {
    const double length = FieldValue{values[i], values[i + 1]}.length();
    lengths.mean.add(length);
    lengths.longest = std::max(lengths.longest, length);
  }
  return lengths;
}

std::map<std::string, FrameResult::Saver> savers_for(const FlowMaps& maps,
                                                     std::optional<float> max_flow) {
  return {{"--output", saver_of(save_field, maps.flow)},
          {"--confidence", saver_of(write_confidence, maps.confidence)},
          {"--occlusion", saver_of(write_png, maps.occlusion)},
          {"--picture", [flow = maps.flow, max_flow](const std::string& path, FileBatch& batch,
                                                     auto& /*warnings*/) {
             save_flow_picture(path, flow, max_flow, batch);
           }}};
}

// Serves all pairs.
class FlowRun final : public FrameMatcher {
 public:
  FlowRun(const FlowArguments& arguments, const FrameOutputs& outputs, RunReport& report)
      : arguments_(arguments), outputs_(outputs), report_(report) {}

  const Context& context() const override { return context_; }

  // The time is that of the matcher alone, with the images already on its device.
  FrameResult compute(const FramePair& given) override {
    const FramePair pair = in_colour(context_, given, arguments_.matcher.bayer);
    const ImageSize size = image_size(pair.first);
    matcher_.reserve(size.height, size.width);
    arrays_.start_frame();
    const Array first = arrays_.upload(pair.first);
    const Array second = arrays_.upload(pair.second);
    const auto map_for = [&](const std::string& path, DType dtype) {
      return path.empty() ? Array() : arrays_.make(dtype, {size.height, size.width});
    };
    FlowMaps result{arrays_.make(DType::float32, {size.height, size.width, 2}),
                    map_for(arguments_.confidence, DType::float32),
                    map_for(arguments_.occlusion, DType::uint8)};
    const Array initial = arrays_.upload(guess_for(size));
    const double milliseconds = arguments_.run.median_milliseconds(context_, [&] {
      matcher_.match(first, second, {result.flow, result.confidence, result.occlusion}, initial);
    });
    for (Array* field : {&result.flow, &result.confidence, &result.occlusion}) {
      *field = moved_to(context_, *field, Device::cpu());
    }
    previous_ = result.flow;

    report_.size = size;
    report_.memory_bytes = matcher_.memory_bytes();
    std::optional<PhotometricCheck> check;
    if (arguments_.check) {
      check = check_photometry(context_, pair.first, pair.second, result.flow,
                               arguments_.matcher.white_level);
    }
    const auto measure = [=, this, flow = result.flow]() -> FrameResult::Tally {
      return [=, this, lengths = lengths_of(flow)] {
        report_.add(milliseconds, check);
        lengths_.mean.add(lengths.mean);
        lengths_.longest = std::max(lengths_.longest, lengths.longest);
      };
    };
    return {savers_for(result, arguments_.max_flow), measure};
  }

  std::string describe_set_up(const FramePair& first_sound) const override {
    if (!arguments_.warm_start && arguments_.initial.empty()) return "none";
    return "guesses start at frame " + first_sound.name;
  }

  Memory memory() const override {
    if (!arguments_.warm_start) return Memory::none;
    // A PNG has the flow rounded.
    return extension_of(outputs_.path("--output", "frame")) == ".png" ? Memory::all_frames
                                                                      : Memory::last_output;
  }

  void take_up(const std::string& frame) override {
    previous_ = read_flow(outputs_.path("--output", frame));
  }

  void print_report() const {
    if (arguments_.run.json) {
      return report_.print_json(context_, {{"mean_length", lengths_.mean.value()},
                                           {"max_length", lengths_.longest},
                                           {"density", 1.0}});
    }
    report_.print_text(
        context_, concat(std::fixed, std::setprecision(1), "pixels move by ", lengths_.mean.value(),
                         " px on average, and ", lengths_.longest, " px at most"));
  }

 private:
  Array guess_for(ImageSize size) const {
    if (previous_)
      return arguments_.warm_start && image_size(previous_) == size ? previous_ : Array();
    if (arguments_.initial.empty()) return {};
    Array initial = read_flow(arguments_.initial);
    if (image_size(initial) != size) {
      fail(arguments_.initial, " is ", size_text(initial), " and the images are ", to_string(size),
           "; they must be the same size");
    }
    return initial;
  }

  const FlowArguments& arguments_;
  const FrameOutputs& outputs_;
  RunReport& report_;
  Context context_ = arguments_.run.make_context();
  DeviceArrays arrays_{context_};
  FlowMatcher matcher_{context_, without_bayer(arguments_.matcher)};
  Array previous_;
  Lengths lengths_;
};

void run(const FlowArguments& arguments, const CLI::App& command) {
  using Kind = OutputFile::Kind;
  if (arguments.max_flow && arguments.picture.empty())
    fail<UsageError>("--max-flow needs --picture");
  PairSource source(arguments.first, arguments.second, {.is_consecutive = true});
  const FrameOutputs outputs(source, {arguments.initial},
                             {{"--output", arguments.output, Kind::flow},
                              {"--confidence", arguments.confidence, Kind::map},
                              {"--occlusion", arguments.occlusion, Kind::mask},
                              {"--picture", arguments.picture, Kind::picture}});

  RunReport report{arguments.matcher.preset, arguments.matcher.cost};
  FlowRun matcher(arguments, outputs, report);
  run_frames(source, outputs, arguments.selection, command, matcher, report);
  matcher.print_report();
}

}  // namespace

void add_flow(CLI::App& parent) {
  const auto arguments = std::make_shared<FlowArguments>();
  CLI::App& command = *parent.add_subcommand("flow", "Compute optical flow between frames");
  add_path(command, "FIRST", arguments->first, "The first frame, or a folder or video of frames")
      ->required();
  add_path(command, "SECOND", arguments->second,
           "The second; without it, each frame is matched to the next");
  add_path(command, "-o,--output", arguments->output,
           "The flow: .flo, KITTI .png or .npy. For many frames, each output is a folder, or "
           "has {} for the frame's name")
      ->required();
  add_flow_options(command, arguments->matcher);
  add_path(command, "--initial", arguments->initial, "A guess for the first pair's flow");
  command.add_flag("--warm-start", arguments->warm_start,
                   "Take each pair's flow as the guess for the next");
  command.add_flag("--check", arguments->check, kCheckHelp);
  add_path(command, "--picture", arguments->picture, "A colour picture of the flow, with a legend");
  command.add_option("--max-flow", arguments->max_flow, kMaxFlowHelp)->transform(positive_number());
  add_path(command, "--confidence", arguments->confidence,
           "Confidence from 0 to 1: 16-bit .png, .pfm or .npy");
  add_path(command, "--occlusion", arguments->occlusion,
           "A .png that is 255 where a pixel is hidden in the second frame or leaves it");
  arguments->selection.add_to(command);
  arguments->run.add_to(command);
  command.callback([arguments, &command] { run(*arguments, command); });
}

}  // namespace costvol::cli
