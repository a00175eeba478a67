#include <iostream>

#include "commands.h"
#include "costvol/diagnosis.h"
#include "costvol/message.h"
#include "eval/evaluation.h"
#include "eval/odometry.h"
#include "eval/scene_flow.h"
#include "images.h"
#include "matcher_options.h"
#include "run_options.h"

namespace costvol::cli {
namespace {

struct EvalArguments {
  Task task;
  std::string folder = {};
  EvaluationFiles files = {};
  bool json = false;
  bool csv = false;
  StereoArguments stereo = {};
  FlowOptions flow = {};
  DeviceOptions device = {};
};

template <class Options>
Json describe(const Context& context, const Options& options) {
  Json keys = {{"preset", word_for(options.preset)},
               {"cost", word_for(options.cost)},
               {"device", to_string(context.device())}};
  if (options.bayer) keys["bayer"] = name_of(*options.bayer);
  if (options.white_level) keys.emplace("white_level", *options.white_level);
  if (!options.weights.empty()) keys["weights"] = options.weights.string();
  return keys;
}

Json describe(const Context& context, const StereoArguments& arguments) {
  Json keys = describe(context, arguments.options);
  const StereoOptions& options = arguments.options;
  if (arguments.range.min) keys["min_disparity"] = *arguments.range.min;
  keys["max_disparity"] = arguments.range.max ? Json(*arguments.range.max) : "auto";
  keys["fill"] = options.fill;
  if (options.step_penalty) keys["step_penalty"] = *options.step_penalty;
  if (options.jump_penalty) keys["jump_penalty"] = *options.jump_penalty;
  const auto add_if_changed = [&](const char* key, auto field) {
    if (options.*field != StereoOptions().*field) keys[key] = options.*field;
  };
  add_if_changed("memory_limit", &StereoOptions::memory_limit);
  add_if_changed("uniqueness_percent", &StereoOptions::uniqueness_percent);
  add_if_changed("left_right_tolerance", &StereoOptions::left_right_tolerance);
  add_if_changed("speckle_size", &StereoOptions::speckle_size);
  add_if_changed("correct_drift", &StereoOptions::correct_drift);
  add_if_changed("require_evidence", &StereoOptions::require_evidence);
  if (options.reach) keys["reach"] = *options.reach;
  return keys;
}

Estimator stereo_estimator(const Context& context, const StereoArguments& arguments) {
  const auto matcher = std::make_shared<std::optional<StereoMatcher>>();
  return [=](const ImageFiles& images, std::optional<int> disparity_count) {
    StereoOptions options = arguments.options;
    RangeRequest request = arguments.range;
    request.force = true;  // A benchmark scores its hard pairs too.
    request.bayer = options.bayer;
    if (disparity_count) request.usual_max = *disparity_count - 1;
    // A look at the images would count toward the time.
    const std::optional<DisparityRange> given = request.given();
    options.range =
        given ? *given : choose_range(context, images.first, images.second, request).range;
    const auto has_range = [&](DisparityRange range) {
      return range.min == options.range.min && range.max == options.range.max;
    };
    if (!*matcher || !has_range((*matcher)->options().range)) matcher->emplace(context, options);
    (*matcher)->set_reach(options.reach.value_or(given ? given->max : kMaxImageSide));
    Array disparity(DType::float32, {images.first.shape()[0], images.first.shape()[1]});
    (*matcher)->match(images.first, images.second, disparity);
    return disparity;
  };
}

Estimator flow_estimator(const Context& context, const FlowOptions& options) {
  const auto matcher = std::make_shared<FlowMatcher>(context, options);
  return [=](const ImageFiles& images, std::optional<int> /*disparity_count*/) {
    Array flow(DType::float32, {images.first.shape()[0], images.first.shape()[1], 2});
    matcher->match(images.first, images.second, flow);
    return flow;
  };
}

void check_usage(const EvalArguments& arguments) {
  const EvaluationFiles& files = arguments.files;
  if (arguments.json && arguments.csv)
    fail<UsageError>("--json and --csv: only one can be printed");
  if (!files.results.empty() && !files.save.empty()) {
    fail<UsageError>("--results and --save: only the matcher's own results can be saved");
  }
  const Context any = Context::cpu(1);
  if (!files.results.empty() &&
      (describe(any, arguments.stereo) != describe(any, StereoArguments()) ||
       describe(any, arguments.flow) != describe(any, FlowOptions()))) {
    fail<UsageError>("--results: no matcher runs, so its options would have no effect");
  }
  arguments.stereo.check();
  check_outputs({}, {{"--report", files.report, OutputFile::Kind::page}});
}

void present(const EvalArguments& arguments, const Findings& findings) {
  const EvaluationFiles& files = arguments.files;
  if (arguments.json) {
    print_json(findings);
  } else if (arguments.csv) {
    print_csv(findings);
  } else {
    print_tables(findings);
  }
  if (!files.report.empty()) {
    write_together([&](FileBatch& batch) { batch.add(files.report, make_report(findings)); });
  }
  for (const std::string& path : {files.save, files.report}) {
    if (!path.empty() && !arguments.json && !arguments.csv) std::cout << "Wrote " << path << '\n';
  }
  if (const int failed = findings.failed_pairs(); failed > 0) {
    fail<FileError>(failed, " of ", findings.pairs.size(), " pairs failed");
  }
}

void run(const EvalArguments& arguments) {
  check_usage(arguments);
  EvaluationFiles files = arguments.files;
  const Dataset dataset(arguments.folder, arguments.task);
  Scoreboard board(dataset);
  Findings findings{Subject::of(dataset, board)};
  Estimator estimator;
  if (!files.results.empty()) {
    if (files.method.empty()) files.method = dataset.find_method(files.results);
    findings.options = {{"results", files.results}};
    if (!files.method.empty()) findings.options.emplace("method", files.method);
  } else if (const Context context = arguments.device.make_context();
             arguments.task == Task::stereo) {
    findings.options = describe(context, arguments.stereo);
    estimator = stereo_estimator(context, arguments.stereo);
  } else {
    findings.options = describe(context, arguments.flow);
    estimator = flow_estimator(context, arguments.flow);
  }
  evaluate(dataset, files, estimator, board, findings);
  present(arguments, findings);
}

void run_scene_flow(const EvalArguments& arguments) {
  check_usage(arguments);
  const Context context = arguments.device.make_context();
  Findings findings =
      evaluate_scene_flow(context, arguments.folder, arguments.files, arguments.stereo);
  findings.options = arguments.files.results.empty() ? describe(context, arguments.stereo)
                                                     : Json{{"results", arguments.files.results}};
  present(arguments, findings);
}

void run_odometry(const EvalArguments& arguments) {
  check_usage(arguments);
  evaluate_odometry(arguments.device.make_context(), arguments.folder, arguments.files,
                    arguments.stereo, arguments.json);
}

void add_folders(CLI::App& command, EvalArguments& arguments) {
  add_path(command, "DIR", arguments.folder,
           "A benchmark's download, or its training or testing folder")
      ->required()
      ->type_name("FOLDER");
  add_path(command, "--results", arguments.files.results,
           "Score the files there instead of running the matcher")
      ->type_name("FOLDER");
  add_path(command, "--save", arguments.files.save,
           "Write the results in the benchmark's submission layout")
      ->type_name("FOLDER");
}

void add_presentation(CLI::App& command, EvalArguments& arguments) {
  add_path(command, "--report", arguments.files.report,
           "An .html page with the tables, and pictures of each pair");
  command.add_flag("--json", arguments.json, "Print each pair's figures and the totals as JSON");
  command.add_flag("--csv", arguments.csv, "Print them as CSV");
}

std::shared_ptr<EvalArguments> add_motion_task(CLI::App& command,
                                               void (*run_task)(const EvalArguments&)) {
  auto arguments = std::make_shared<EvalArguments>(EvalArguments{Task::stereo});
  add_folders(command, *arguments);
  arguments->stereo.add_to(command, "The highest disparity; by default a coarse match finds it");
  arguments->device.add_to(command);
  command.callback([arguments, run_task] { run_task(*arguments); });
  return arguments;
}

void add_task(CLI::App& command, Task task) {
  const auto arguments = std::make_shared<EvalArguments>(EvalArguments{task});
  EvaluationFiles& files = arguments->files;
  add_folders(command, *arguments);
  add_presentation(command, *arguments);
  if (task == Task::stereo) {
    const auto is_plain = [](const std::string& name) {
      return name.find('/') == std::string::npos && !name.starts_with("GT")
                 ? ""
                 : name + " cannot be part of a result's name";
    };
    command.add_option("--method", files.method, "The NAME in Middlebury's disp0NAME.pfm")
        ->check(is_plain);
    arguments->stereo.add_to(
        command,
        "The highest disparity; by default Middlebury's ndisp, or a coarse match finds it");
  } else {
    add_flow_options(command, arguments->flow);
  }
  arguments->device.add_to(command);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace

void add_eval(CLI::App& parent) {
  CLI::App& command =
      *parent.add_subcommand("eval", "Score a whole benchmark: KITTI, Middlebury, Sintel or ETH3D");
  command.require_subcommand(0, 1);
  add_task(*command.add_subcommand("stereo", "Score disparity"), Task::stereo);
  add_task(*command.add_subcommand("flow", "Score optical flow"), Task::flow);
  CLI::App& scene_flow = *command.add_subcommand("scene-flow", "Score KITTI 2015's scene flow");
  add_presentation(scene_flow, *add_motion_task(scene_flow, run_scene_flow));
  CLI::App& odometry = *command.add_subcommand("odometry", "Score KITTI's odometry");
  odometry.add_flag("--json", add_motion_task(odometry, run_odometry)->json, kJsonHelp);
}

}  // namespace costvol::cli
