#include "costvol/flow.h"

#include "commands.h"
#include "costvol/field.h"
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
  RunOptions run;
};

struct FlowMaps {
  Array flow;
  Array confidence;
  Array occlusion;
};

// Serves all pairs.
class FlowRun {
 public:
  FlowRun(const FlowArguments& arguments, RunReport& report)
      : arguments_(arguments), report_(report) {}

  // The time is that of the matcher alone, with the images already on its device.
  FlowMaps compute(const FramePair& given) {
    const FramePair pair = in_colour(context_, given, arguments_.matcher.bayer);
    const Device device = context_.device();
    const ImageSize size = image_size(pair.first);
    matcher_.reserve(size.height, size.width);
    const Array first = moved_to(context_, pair.first, device);
    const Array second = moved_to(context_, pair.second, device);
    const Array initial = guess_for(size);
    const auto map_for = [&](const std::string& path, DType dtype) {
      return path.empty() ? Array() : Array(dtype, {size.height, size.width}, device);
    };
    FlowMaps result{Array(DType::float32, {size.height, size.width, 2}, device),
                    map_for(arguments_.confidence, DType::float32),
                    map_for(arguments_.occlusion, DType::uint8)};
    report_.compute_ms.add(arguments_.run.median_milliseconds(context_, [&] {
      matcher_.match(first, second, {result.flow, result.confidence, result.occlusion}, initial);
    }));
    previous_ = result.flow;
    for (Array* field : {&result.flow, &result.confidence, &result.occlusion}) {
      *field = moved_to(context_, *field, Device::cpu());
    }

    report_.size = size;
    report_.memory_bytes = matcher_.memory_bytes();
    measure(result.flow);
    if (arguments_.check) {
      report_.add(check_photometry(context_, pair.first, pair.second, result.flow,
                                   arguments_.matcher.white_level));
    }
    return result;
  }

  void print_report() const {
    if (arguments_.run.json) {
      return report_.print_json(
          context_,
          {{"mean_length", mean_length_.value()}, {"max_length", max_length_}, {"density", 1.0}});
    }
    report_.print_text(
        context_, concat(std::fixed, std::setprecision(1), "pixels move by ", mean_length_.value(),
                         " px on average, and ", max_length_, " px at most"));
  }

 private:
  Array guess_for(ImageSize size) const {
    if (previous_)
      return arguments_.warm_start && image_size(previous_) == size ? previous_ : Array();
    if (arguments_.initial.empty()) return {};
    const Array initial = read_flow(arguments_.initial);
    if (image_size(initial) != size) {
      fail(arguments_.initial, " is ", size_text(initial), " and the images are ", to_string(size),
           "; they must be the same size");
    }
    return moved_to(context_, initial, context_.device());
  }

  void measure(const Array& flow) {
    for_pixels(flow, [&](std::int64_t x, std::int64_t y) {
      const double length = value_at(flow, x, y).length();
      mean_length_.add(length);
      max_length_ = std::max(max_length_, length);
    });
  }

  const FlowArguments& arguments_;
  RunReport& report_;
  Context context_ = arguments_.run.make_context();
  FlowMatcher matcher_{context_, without_bayer(arguments_.matcher)};
  Array previous_;
  Mean mean_length_;
  double max_length_ = 0;
};

void run(const FlowArguments& arguments) {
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
  FlowRun matcher(arguments, report);
  const auto compute = [&](const FramePair& pair) -> Saver {
    return [&, frame = pair.name, result = matcher.compute(pair)](
               FileBatch& batch, std::vector<std::string>& warnings) {
      const auto path = [&](const char* option) { return outputs.path(option, frame); };
      if (!arguments.picture.empty())
        save_flow_picture(path("--picture"), result.flow, arguments.max_flow, batch);
      if (result.confidence) write_confidence(path("--confidence"), result.confidence, &batch);
      if (result.occlusion) write_png(path("--occlusion"), result.occlusion, &batch);
      save_field(path("--output"), result.flow, batch, warnings);
    };
  };
  run_frames(source, outputs, compute, report);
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
  arguments->run.add_to(command);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
