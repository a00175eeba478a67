#include <iostream>

#include "commands.h"
#include "core/message.h"
#include "costvol/diagnosis.h"
#include "eval/evaluation.h"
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
Json::Object describe(const Context& context, const Options& options) {
  Json::Object keys = {{"preset", name_of(options.preset)},
                       {"cost", name_of(options.cost)},
                       {"device", to_string(context.device())}};
  if (options.white_level) keys.emplace_back("white_level", *options.white_level);
  return keys;
}

Json::Object describe(const Context& context, const StereoArguments& arguments) {
  Json::Object keys = describe(context, arguments.options);
  if (arguments.min_disparity) keys.emplace_back("min_disparity", *arguments.min_disparity);
  keys.emplace_back("max_disparity",
                    arguments.max_disparity ? Json(*arguments.max_disparity) : "auto");
  keys.emplace_back("fill", arguments.options.fill);
  if (const std::int64_t limit = arguments.options.memory_limit;
      limit != StereoOptions().memory_limit) {
    keys.emplace_back("memory_limit", limit);
  }
  return keys;
}

Estimator stereo_estimator(const Context& context, const StereoArguments& arguments) {
  const auto matcher = std::make_shared<std::optional<StereoMatcher>>();
  return [=](const ImagePair& images, std::optional<int> disparity_count) {
    StereoOptions options = arguments.options;
    if (const std::optional<DisparityRange> given = arguments.given_range()) {
      options.range = *given;
    } else {
      options.range = arguments.completed_by(
          disparity_count ? DisparityRange{0, *disparity_count - 1}
                          : estimate_range(context, images.first, images.second));
    }
    const auto has_range = [&](DisparityRange range) {
      return range.min == options.range.min && range.max == options.range.max;
    };
    if (!*matcher || !has_range((*matcher)->options().range)) matcher->emplace(context, options);
    Array disparity(DType::float32, {images.first.shape()[0], images.first.shape()[1]});
    (*matcher)->match(images.first, images.second, disparity);
    return disparity;
  };
}

Estimator flow_estimator(const Context& context, const FlowOptions& options) {
  const auto matcher = std::make_shared<FlowMatcher>(context, options);
  return [=](const ImagePair& images, std::optional<int> /*disparity_count*/) {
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
  const StereoArguments& stereo = arguments.stereo;
  const auto is_changed = [](const auto& options) {
    return options.preset != Preset::accurate || options.cost != MatchingCost::census ||
           options.white_level;
  };
  if (!files.results.empty() &&
      (is_changed(stereo.options) || is_changed(arguments.flow) || stereo.options.fill ||
       stereo.min_disparity || stereo.max_disparity)) {
    fail<UsageError>("--results: no matcher runs, so its options would have no effect");
  }
  stereo.given_range();
  check_outputs({}, {{"--report", files.report, OutputFile::Kind::page}});
}

void run(const EvalArguments& arguments) {
  check_usage(arguments);
  EvaluationFiles files = arguments.files;
  const Dataset dataset(arguments.folder, arguments.task);
  Findings findings{dataset};
  Estimator estimator;
  if (!files.results.empty()) {
    if (files.method.empty()) files.method = dataset.find_method(files.results);
    findings.options = {{"results", files.results}};
    if (!files.method.empty()) findings.options.emplace_back("method", files.method);
  } else if (const Context context = arguments.device.make_context();
             arguments.task == Task::stereo) {
    findings.options = describe(context, arguments.stereo);
    estimator = stereo_estimator(context, arguments.stereo);
  } else {
    findings.options = describe(context, arguments.flow);
    estimator = flow_estimator(context, arguments.flow);
  }
  evaluate(files, estimator, findings);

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

void add_task(Command command, Task task) {
  const auto arguments = std::make_shared<EvalArguments>(EvalArguments{task});
  EvaluationFiles& files = arguments->files;
  constexpr auto kOptional = Command::Need::optional;
  command.path("DIR", arguments->folder,
               "A benchmark's download, or its training or testing folder", Command::Need::required,
               "FOLDER");
  command.path("--results", files.results, "Score the files there instead of running the matcher",
               kOptional, "FOLDER");
  command.path("--save", files.save, "Write the results in the benchmark's submission layout",
               kOptional, "FOLDER");
  command.path("--report", files.report,
               "An .html page with the tables, and pictures of each pair");
  command.flag("--json", arguments->json, "Print each pair's figures and the totals as JSON");
  command.flag("--csv", arguments->csv, "Print them as CSV");
  if (task == Task::stereo) {
    command.option("--method", "NAME", "", "The NAME in Middlebury's disp0NAME.pfm",
                   [&files](const std::string& name) {
                     files.method = name;
                     const bool is_plain =
                         name.find('/') == std::string::npos && !name.starts_with("GT");
                     return is_plain ? "" : name + " cannot be part of a result's name";
                   });
    arguments->stereo.add_to(
        command,
        "The highest disparity; by default Middlebury's ndisp, or a coarse match finds it");
  } else {
    add_flow_options(command, arguments->flow);
  }
  arguments->device.add_to(command);
  command.on_run([arguments] { run(*arguments); });
}

}  // namespace

void add_eval(Command& parent) {
  Command command =
      parent.subcommand("eval", "Score a whole benchmark: KITTI, Middlebury or Sintel");
  add_task(command.subcommand("stereo", "Score disparity"), Task::stereo);
  add_task(command.subcommand("flow", "Score optical flow"), Task::flow);
}

}  // namespace costvol::cli
