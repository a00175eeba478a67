#include "costvol/score.h"

#include <iostream>

#include "commands.h"
#include "costvol/field.h"
#include "costvol/io.h"
#include "json.h"
#include "run_options.h"

namespace costvol::cli {
namespace {

struct ScoreArguments {
  std::string estimate;
  std::string truth;
  std::string mask;
  std::optional<float> outlier_pixels;
  bool json = false;
};

void print_text(const Score& result, const OutlierRule& rule) {
  const std::string limit = concat(rule.pixels, " px", rule.share > 0 ? " and 5 %" : "");
  const auto line = [&](const char* label, const ErrorSums& sums) {
    std::cout << label << sums.outliers << " of " << sums.pixels << " pixels are off by more than "
              << limit << " (" << sums.outlier_percent() << " %); EPE " << sums.epe() << " px\n";
  };
  std::cout << std::fixed << std::setprecision(4);
  line("Filled:    ", result);
  if (result.estimated.pixels > 0) line("Estimated: ", result.estimated);
  std::cout << "Density:   " << 100 * result.density() << " %\n";
}

void run(const ScoreArguments& arguments) {
  const Array estimate = read_field(arguments.estimate);
  const Array truth = read_field(arguments.truth);
  if (estimate.shape() != truth.shape()) {
    fail(arguments.estimate, " is ", describe_field(estimate), " and ", arguments.truth, " is ",
         describe_field(truth), "; they must be alike");
  }
  const Array mask = arguments.mask.empty() ? Array() : read_mask(arguments.mask);
  if (mask && size_text(mask) != size_text(truth)) {
    fail(arguments.mask, " is ", size_text(mask), " and ", arguments.truth, " is ",
         size_text(truth), "; they must be the same size");
  }
  const OutlierRule rule =
      arguments.outlier_pixels ? OutlierRule{*arguments.outlier_pixels, 0} : OutlierRule();
  const Score result = score(estimate, truth, rule, mask);
  if (result.pixels == 0) {
    fail(arguments.truth, ": no pixel has a value", mask ? " inside " : "", arguments.mask);
  }
  if (!arguments.json) return print_text(result, rule);
  print_json({{"kind", is_flow(truth) ? "flow" : "disparity"},
              {"outliers", result.outliers},
              {"pixels", result.pixels},
              {"outlier_percent", result.outlier_percent()},
              {"epe", result.epe()},
              {"density", result.density()},
              {"estimated_outliers", result.estimated.outliers},
              {"estimated_pixels", result.estimated.pixels},
              {"estimated_outlier_percent", result.estimated.outlier_percent()},
              {"estimated_epe", result.estimated.epe()}});
}

}  // namespace

void add_score(CLI::App& parent) {
  const auto arguments = std::make_shared<ScoreArguments>();
  CLI::App& command =
      *parent.add_subcommand("score", "Score one disparity or flow file as KITTI does");
  add_path(command, "ESTIMATE", arguments->estimate, "A KITTI .png, .pfm, .flo or .npy file")
      ->required();
  add_path(command, "TRUTH", arguments->truth, "The ground truth")->required();
  add_path(command, "--mask", arguments->mask, "An image that is 0 where pixels do not count");
  command
      .add_option("--outlier-pixels", arguments->outlier_pixels,
                  "Count errors above this many pixels, instead of above 3 px and 5 %")
      ->transform(positive_number());
  command.add_flag("--json", arguments->json, kJsonHelp);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
