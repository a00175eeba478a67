#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "check.h"
#include "commands.h"
#include "console.h"
#include "costvol/diagnosis.h"
#include "costvol/error.h"
#include "costvol/io.h"
#include "costvol/system.h"
#include "files.h"
#include "run_options.h"
#include "validators.h"

namespace costvol::cli {
namespace {

const std::map<std::string, MatchingCost> kCosts = {{"census", MatchingCost::census},
                                                    {"abs-diff", MatchingCost::abs_diff},
                                                    {"multiply", MatchingCost::multiply},
                                                    {"subtract", MatchingCost::subtract}};

struct Arguments {
  std::string left;
  std::string right;
  std::string output;
  std::string picture;
  std::string confidence;
  std::string right_output;
  std::string preset = "accurate";
  std::string cost = "census";
  std::optional<int> min_disparity;
  std::optional<int> max_disparity;
  bool check = false;
  StereoOptions matcher;
  RunOptions run;
};

struct Result {
  Array disparity;
  Array confidence;
  Array right_disparity;
  double density = 0;
  double compute_ms = 0;
  std::int64_t memory_bytes = 0;
};

// A range is given by its maximum; the minimum is then 0 unless it is given too.
std::optional<DisparityRange> given_range(const Arguments& arguments) {
  if (!arguments.max_disparity) return std::nullopt;
  const DisparityRange range{arguments.min_disparity.value_or(0), *arguments.max_disparity};
  if (range.max < range.min) {
    throw CLI::ValidationError("--max-disparity", std::to_string(range.max) +
                                                      " is below --min-disparity, which is " +
                                                      std::to_string(range.min));
  }
  return range;
}

void check_sizes(const Arguments& arguments, const Array& left, const Array& right) {
  const auto size = [](const Array& image) {
    return std::to_string(image.shape()[1]) + "x" + std::to_string(image.shape()[0]);
  };
  if (size(left) != size(right)) {
    throw InvalidArgument(arguments.left + " is " + size(left) + " and " + arguments.right +
                          " is " + size(right) + "; the images must be the same size");
  }
}

struct Plan {
  DisparityRange range;
  const char* range_origin;  ///< For the summary.
  std::vector<std::string> warnings;
};

Plan examine_pair(const Arguments& arguments, const Context& context, const Array& left,
                  const Array& right) {
  std::optional<DisparityRange> known = given_range(arguments);
  if (!known && arguments.min_disparity) known = {*arguments.min_disparity, kMaxImageSide};
  const PairDiagnosis diagnosis = diagnose_pair(context, left, right, known);
  const int min = known ? known->min : diagnosis.scene_range.min;
  Plan plan{
      {min, arguments.max_disparity.value_or(std::max(min, diagnosis.scene_range.max))}, "", {}};
  if (!arguments.max_disparity) {
    plan.range_origin = diagnosis.has(PairProblem::Kind::no_match)
                            ? ", a guess: set --max-disparity"
                            : ", found by a coarse match";
  }
  for (const PairProblem& problem : diagnosis.problems) plan.warnings.push_back(problem.message);
  return plan;
}

double density_of(const Array& disparity) {
  const auto* const values = static_cast<const float*>(disparity.data());
  const std::int64_t count = element_count(disparity.shape());
  const auto known = std::count_if(values, values + count, [](float d) { return !std::isnan(d); });
  return static_cast<double>(known) / static_cast<double>(count);
}

// The time is that of the matcher alone, with the images already on its device.
Result compute(const Arguments& arguments, const Context& context, const StereoOptions& options,
               const Array& left, const Array& right) {
  const auto moved_to = [&](Device device, const Array& array) {
    return !array || array.device() == device ? array : copy_to(context, array, device);
  };
  const Dims shape{left.shape()[0], left.shape()[1]};
  const auto map_for = [&](const std::string& path) {
    return path.empty() ? Array() : Array(DType::float32, shape, context.device());
  };
  StereoMatcher matcher(context, options);
  try {
    matcher.reserve(shape[0], shape[1]);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(std::string("--memory-limit: ") + error.what());
  }
  const Array device_left = moved_to(context.device(), left);
  const Array device_right = moved_to(context.device(), right);
  const Array disparity = map_for(arguments.output);
  const Array confidence = map_for(arguments.confidence);
  const Array right_disparity = map_for(arguments.right_output);
  const double milliseconds = arguments.run.median_milliseconds(context, [&] {
    matcher.match(device_left, device_right, {disparity, confidence, right_disparity});
  });
  const Array host_disparity = moved_to(Device::cpu(), disparity);
  return {host_disparity,
          moved_to(Device::cpu(), confidence),
          moved_to(Device::cpu(), right_disparity),
          density_of(host_disparity),
          milliseconds,
          matcher.memory_bytes()};
}

void save(const Arguments& arguments, const Result& result, Plan& plan) {
  FileBatch batch;
  const auto save_disparity = [&](const std::string& path, const Array& disparity) {
    const std::int64_t misfits = write_disparity(path, disparity, &batch);
    if (misfits == 0) return;
    plan.warnings.push_back(
        path + ": " + std::to_string(misfits) +
        " disparities are negative or at least 256, which a KITTI PNG cannot hold, "
        "and were written as no value; use .pfm or .npy");
  };
  if (!arguments.picture.empty()) {
    save_disparity_picture(arguments.picture, result.disparity, plan.range, batch);
  }
  if (result.confidence) write_confidence(arguments.confidence, result.confidence, &batch);
  if (result.right_disparity) save_disparity(arguments.right_output, result.right_disparity);
  save_disparity(arguments.output, result.disparity);
  batch.commit();
}

void report(const Arguments& arguments, const Context& context, const Plan& plan,
            const Result& result, const std::optional<Check>& check) {
  const auto& [range, range_origin, warnings] = plan;
  for (const std::string& warning : warnings) print_warning(warning);
  const Dims& shape = result.disparity.shape();

  if (arguments.run.json) {
    nlohmann::ordered_json json = {{"width", shape[1]},
                                   {"height", shape[0]},
                                   {"preset", arguments.preset},
                                   {"cost", arguments.cost},
                                   {"min_disparity", range.min},
                                   {"max_disparity", range.max},
                                   {"range_estimated", !arguments.max_disparity},
                                   {"device", to_string(context.device())},
                                   {"cpu_target", cpu_target()},
                                   {"threads", context.executor().concurrency()},
                                   {"compute_ms", result.compute_ms},
                                   {"memory_bytes", result.memory_bytes},
                                   {"density", result.density},
                                   {"warnings", warnings}};
    if (check) json.update(check->json());
    std::cout << json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    return;
  }
  std::cout << "Disparity range " << range.min << " to " << range.max << range_origin << '\n'
            << std::fixed << std::setprecision(2) << "Matched " << shape[1] << 'x' << shape[0]
            << " in " << result.compute_ms << " ms on " << to_string(context.device()) << " ("
            << arguments.preset << "); " << std::setprecision(1) << 100 * result.density
            << " % of the pixels have a value\n";
  if (check) std::cout << check->line();
  for (const std::string& path :
       {arguments.output, arguments.right_output, arguments.confidence, arguments.picture}) {
    if (!path.empty()) std::cout << "Wrote " << path << '\n';
  }
}

void run(const Arguments& arguments) {
  using Kind = OutputFile::Kind;
  StereoOptions options = arguments.matcher;
  options.preset = arguments.preset == "fast" ? Preset::fast : Preset::accurate;
  options.cost = kCosts.at(arguments.cost);
  check_outputs({arguments.left, arguments.right},
                {{"--output", arguments.output, Kind::map},
                 {"--right-output", arguments.right_output, Kind::map},
                 {"--confidence", arguments.confidence, Kind::map},
                 {"--picture", arguments.picture, Kind::picture}});
  const Array left = load_image(arguments.left);
  const Array right = load_image(arguments.right);
  check_sizes(arguments, left, right);

  const Context context = arguments.run.make_context();
  Plan plan = examine_pair(arguments, context, left, right);
  options.range = plan.range;
  const Result result = compute(arguments, context, options, left, right);
  if (plan.warnings.empty() && result.density < 0.01) {
    plan.warnings.emplace_back("hardly any pixel has a value; check --white-level and the range");
  }
  std::optional<Check> check;
  if (arguments.check)
    check = check_field(context, left, right, result.disparity, options.white_level);
  save(arguments, result, plan);
  report(arguments, context, plan, result, check);
}

}  // namespace

void add_disparity(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("disparity", "Compute disparity from a rectified pair");
  const auto add_file = [&](const char* name, std::string& path, const char* help) {
    return add_file_option(command, name, path, help);
  };
  const CLI::Validator disparities = whole_number(-kMaxImageSide, kMaxImageSide);

  add_file("LEFT", arguments->left, "The left image")->required();
  add_file("RIGHT", arguments->right, "The right image")->required();
  add_file("-o,--output", arguments->output, "The disparity: KITTI .png, .pfm or .npy")->required();
  command.add_option("--preset", arguments->preset, "Speed or accuracy")
      ->check(CLI::IsMember({"fast", "accurate"}))
      ->capture_default_str();
  command.add_option("--cost", arguments->cost, "How pixels are compared")
      ->check(CLI::IsMember(kCosts))
      ->capture_default_str();
  command
      .add_option("--min-disparity", arguments->min_disparity,
                  "The lowest disparity; 0 if only the highest is given")
      ->transform(disparities);
  command
      .add_option("--max-disparity", arguments->max_disparity,
                  "The highest disparity, inclusive; by default a coarse match finds it")
      ->transform(disparities);
  command.add_flag("--fill", arguments->matcher.fill, "Give every pixel a value");
  command.add_flag("--check", arguments->check, kCheckHelp);
  add_file("--picture", arguments->picture, "A colour picture of the disparity, with a scale");
  add_file("--confidence", arguments->confidence,
           "Confidence from 0 to 1: 16-bit .png, .pfm or .npy");
  add_file("--right-output", arguments->right_output, "The right image's disparity");
  command
      .add_option("--white-level", arguments->matcher.white_level,
                  "The value of white; by default it follows from the images")
      ->check(positive_number());
  command
      .add_option("--memory-limit", arguments->matcher.memory_limit,
                  "The matcher's working memory, such as 512MiB; 2GiB by default")
      ->transform(byte_size())
      ->type_name("SIZE");
  arguments->run.add_to(command);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
