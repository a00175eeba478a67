#include "costvol/flow.h"

#include <cmath>

#include "commands.h"
#include "core/field.h"
#include "files.h"
#include "matcher_options.h"
#include "pair_report.h"
#include "run_options.h"

namespace costvol::cli {
namespace {

struct Arguments {
  std::string first;
  std::string second;
  std::string output;
  std::string initial;
  std::string picture;
  std::string confidence;
  std::string occlusion;
  std::optional<float> max_flow;
  bool check = false;
  FlowOptions matcher;
  RunOptions run;
};

struct Result {
  Array flow;
  Array confidence;
  Array occlusion;
};

Array load_initial(const std::string& path, const ConstView& image) {
  if (path.empty()) return {};
  Array initial = read_flow(path);
  if (size_text(initial) != size_text(image)) {
    fail(path, " is ", size_text(initial), " and the images are ", size_text(image),
         "; they must be the same size");
  }
  return initial;
}

// The time is that of the matcher alone, with the images already on its device.
Result compute(const Arguments& arguments, const Context& context, const ImagePair& images,
               const Array& host_initial, PairReport& report) {
  const std::int64_t height = images.first.shape()[0];
  const std::int64_t width = images.first.shape()[1];
  const Device device = context.device();
  FlowMatcher matcher(context, arguments.matcher);
  matcher.reserve(height, width);
  const Array first = moved_to(context, images.first, device);
  const Array second = moved_to(context, images.second, device);
  const Array initial = moved_to(context, host_initial, device);
  const auto map_for = [&](const std::string& path, DType dtype) {
    return path.empty() ? Array() : Array(dtype, {height, width}, device);
  };
  Result result{Array(DType::float32, {height, width, 2}, device),
                map_for(arguments.confidence, DType::float32),
                map_for(arguments.occlusion, DType::uint8)};
  report.compute_ms = arguments.run.median_milliseconds(context, [&] {
    matcher.match(first, second, {result.flow, result.confidence, result.occlusion}, initial);
  });
  report.memory_bytes = matcher.memory_bytes();
  for (Array* field : {&result.flow, &result.confidence, &result.occlusion}) {
    *field = moved_to(context, *field, Device::cpu());
  }
  return result;
}

void save(const Arguments& arguments, const Result& result, PairReport& report) {
  FileBatch batch;
  if (!arguments.picture.empty()) {
    save_flow_picture(arguments.picture, result.flow, arguments.max_flow, batch);
  }
  if (result.confidence) write_confidence(arguments.confidence, result.confidence, &batch);
  if (result.occlusion) write_png(arguments.occlusion, result.occlusion, &batch);
  save_field(arguments.output, result.flow, batch, report.warnings);
  batch.commit();
  report.files = {arguments.output, arguments.confidence, arguments.occlusion, arguments.picture};
}

struct Lengths {
  double mean = 0;
  double longest = 0;
};

Lengths lengths_of(const Array& flow) {
  const auto pixels = static_cast<double>(flow.shape()[0] * flow.shape()[1]);
  Lengths lengths;
  for_pixels(flow, [&](std::int64_t x, std::int64_t y) {
    const double length = value_at(flow, x, y).length();
    lengths.mean += length / pixels;
    lengths.longest = std::max(lengths.longest, length);
  });
  return lengths;
}

void run(const Arguments& arguments) {
  using Kind = OutputFile::Kind;
  check_outputs({arguments.first, arguments.second, arguments.initial},
                {{"--output", arguments.output, Kind::flow},
                 {"--confidence", arguments.confidence, Kind::map},
                 {"--occlusion", arguments.occlusion, Kind::mask},
                 {"--picture", arguments.picture, Kind::picture}});
  const ImagePair images(arguments.first, arguments.second);
  const Array initial = load_initial(arguments.initial, images.first);

  const Context context = arguments.run.make_context();
  PairReport report{images.first.shape(), arguments.matcher.preset, arguments.matcher.cost};
  const Result result = compute(arguments, context, images, initial, report);
  if (arguments.check) {
    report.check = check_field(context, images.first, images.second, result.flow,
                               arguments.matcher.white_level);
  }
  save(arguments, result, report);

  const auto [mean, longest] = lengths_of(result.flow);
  if (arguments.run.json) {
    report.print_json(context, {{"mean_length", mean}, {"max_length", longest}, {"density", 1.0}});
    return;
  }
  report.print_text(context, concat(std::fixed, std::setprecision(1), "pixels move by ", mean,
                                    " px on average, and ", longest, " px at most"));
}

}  // namespace

void add_flow(Command& parent) {
  constexpr auto kRequired = Command::Need::required;
  const auto arguments = std::make_shared<Arguments>();
  Command command = parent.subcommand("flow", "Compute optical flow between two frames");
  command.path("FIRST", arguments->first, "The first frame", kRequired);
  command.path("SECOND", arguments->second, "The second frame", kRequired);
  command.path("-o,--output", arguments->output, "The flow: .flo, KITTI .png or .npy", kRequired);
  add_flow_options(command, arguments->matcher);
  command.path("--initial", arguments->initial, "A guess, such as the previous frame's flow");
  command.flag("--check", arguments->check, kCheckHelp);
  command.path("--picture", arguments->picture, "A colour picture of the flow, with a legend");
  command.positive_number("--max-flow", arguments->max_flow, kMaxFlowHelp);
  command.path("--confidence", arguments->confidence,
               "Confidence from 0 to 1: 16-bit .png, .pfm or .npy");
  command.path("--occlusion", arguments->occlusion,
               "A .png that is 255 where a pixel is hidden in the second frame or leaves it");
  arguments->run.add_to(command);
  command.on_run([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
