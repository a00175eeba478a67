#include <cmath>
#include <iostream>

#include "commands.h"
#include "core/message.h"
#include "costvol/diagnosis.h"
#include "files.h"
#include "matcher_options.h"
#include "pair_report.h"
#include "run_options.h"

namespace costvol::cli {
namespace {

struct Arguments {
  std::string left;
  std::string right;
  std::string output;
  std::string picture;
  std::string confidence;
  std::string right_output;
  bool check = false;
  StereoArguments matcher;
  RunOptions run;
};

struct Result {
  Array disparity;
  Array confidence;
  Array right_disparity;
};

struct Plan {
  DisparityRange range;
  const char* range_origin;  ///< For the summary.
};

Plan examine_pair(const StereoArguments& arguments, const Context& context, const ImagePair& images,
                  std::vector<std::string>& warnings) {
  std::optional<DisparityRange> known = arguments.given_range();
  if (!known && arguments.min_disparity) known = {*arguments.min_disparity, kMaxImageSide};
  const PairDiagnosis diagnosis = diagnose_pair(context, images.first, images.second, known);
  for (const PairProblem& problem : diagnosis.problems) warnings.push_back(problem.message);
  if (arguments.max_disparity) return {*known, ""};
  return {arguments.completed_by(diagnosis.scene_range), diagnosis.has(PairProblem::Kind::no_match)
                                                             ? ", a guess: set --max-disparity"
                                                             : ", found by a coarse match"};
}

double density_of(const Array& disparity) {
  const auto* const values = static_cast<const float*>(disparity.data());
  const std::int64_t count = element_count(disparity.shape());
  const auto known = std::count_if(values, values + count, [](float d) { return !std::isnan(d); });
  return static_cast<double>(known) / static_cast<double>(count);
}

// The time is that of the matcher alone, with the images already on its device.
Result compute(const Arguments& arguments, const Context& context, const StereoOptions& options,
               const ImagePair& images, PairReport& report) {
  const Dims shape{images.first.shape()[0], images.first.shape()[1]};
  const auto map_for = [&](const std::string& path) {
    return path.empty() ? Array() : Array(DType::float32, shape, context.device());
  };
  StereoMatcher matcher(context, options);
  try {
    matcher.reserve(shape[0], shape[1]);
  } catch (const InvalidArgument& error) {
    fail("--memory-limit: ", error.what());
  }
  const Array left = moved_to(context, images.first, context.device());
  const Array right = moved_to(context, images.second, context.device());
  Result result{map_for(arguments.output), map_for(arguments.confidence),
                map_for(arguments.right_output)};
  report.compute_ms = arguments.run.median_milliseconds(context, [&] {
    matcher.match(left, right, {result.disparity, result.confidence, result.right_disparity});
  });
  report.memory_bytes = matcher.memory_bytes();
  for (Array* map : {&result.disparity, &result.confidence, &result.right_disparity}) {
    *map = moved_to(context, *map, Device::cpu());
  }
  return result;
}

void save(const Arguments& arguments, const Result& result, DisparityRange range,
          PairReport& report) {
  FileBatch batch;
  if (!arguments.picture.empty()) {
    save_disparity_picture(arguments.picture, result.disparity, range, batch);
  }
  if (result.confidence) write_confidence(arguments.confidence, result.confidence, &batch);
  if (result.right_disparity) {
    save_field(arguments.right_output, result.right_disparity, batch, report.warnings);
  }
  save_field(arguments.output, result.disparity, batch, report.warnings);
  batch.commit();
  report.files = {arguments.output, arguments.right_output, arguments.confidence,
                  arguments.picture};
}

void run(const Arguments& arguments) {
  using Kind = OutputFile::Kind;
  const bool has_range = arguments.matcher.given_range().has_value();
  check_outputs({arguments.left, arguments.right},
                {{"--output", arguments.output, Kind::map},
                 {"--right-output", arguments.right_output, Kind::map},
                 {"--confidence", arguments.confidence, Kind::map},
                 {"--picture", arguments.picture, Kind::picture}});
  const ImagePair images(arguments.left, arguments.right);

  const Context context = arguments.run.make_context();
  StereoOptions options = arguments.matcher.options;
  PairReport report{images.first.shape(), options.preset, options.cost};
  const auto [range, range_origin] =
      examine_pair(arguments.matcher, context, images, report.warnings);
  options.range = range;
  const Result result = compute(arguments, context, options, images, report);
  const double density = density_of(result.disparity);
  if (report.warnings.empty() && density < 0.01) {
    report.warnings.emplace_back("hardly any pixel has a value; check --white-level and the range");
  }
  if (arguments.check) {
    report.check =
        check_field(context, images.first, images.second, result.disparity, options.white_level);
  }
  save(arguments, result, range, report);

  if (arguments.run.json) {
    report.print_json(context, {{"min_disparity", range.min},
                                {"max_disparity", range.max},
                                {"range_estimated", !has_range},
                                {"density", density}});
    return;
  }
  std::cout << "Disparity range " << range.min << " to " << range.max << range_origin << '\n';
  report.print_text(context, concat(std::fixed, std::setprecision(1), 100 * density,
                                    " % of the pixels have a value"));
}

}  // namespace

void add_disparity(Command& parent) {
  constexpr auto kRequired = Command::Need::required;
  const auto arguments = std::make_shared<Arguments>();
  Command command = parent.subcommand("disparity", "Compute disparity from a rectified pair");
  command.path("LEFT", arguments->left, "The left image", kRequired);
  command.path("RIGHT", arguments->right, "The right image", kRequired);
  command.path("-o,--output", arguments->output, "The disparity: KITTI .png, .pfm or .npy",
               kRequired);
  arguments->matcher.add_to(command,
                            "The highest disparity, inclusive; by default a coarse match finds it");
  command.flag("--check", arguments->check, kCheckHelp);
  command.path("--picture", arguments->picture, "A colour picture of the disparity, with a scale");
  command.path("--confidence", arguments->confidence,
               "Confidence from 0 to 1: 16-bit .png, .pfm or .npy");
  command.path("--right-output", arguments->right_output, "The right image's disparity");
  arguments->run.add_to(command);
  command.on_run([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
