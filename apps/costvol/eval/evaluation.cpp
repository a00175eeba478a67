#include "eval/evaluation.h"

#include <algorithm>

#include "console.h"
#include "costvol/field.h"
#include "images.h"
#include "overlap.h"
#include "spelling.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;

// A broken link counts, so that it gets reported and is not taken for absent.
bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(fs::symlink_status(path, unreadable));
}

// A pair on its way through the stages.
struct Job {
  const DatasetPair* pair;
  PairFindings found;
  GroundTruth truth = {};
  std::optional<ImageFiles> images = std::nullopt;
  Array image = {};  ///< For the report.
  Array estimate = {};
  bool has_bad_result = false;

  // Once a stage has failed, the later ones are skipped. A failing GPU would fail every pair.
  template <class Stage>
  void attempt(const Stage& stage) {
    try {
      if (found.error.empty()) stage();
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      found.error = explain(error);
    }
  }
};

class Evaluation {
 public:
  Evaluation(const Dataset& dataset, const EvaluationFiles& files, Scoreboard& board,
             Findings& findings)
      : files_(files), dataset_(dataset), board_(board), findings_(findings) {}

  std::vector<const DatasetPair*> choose_pairs() const {
    std::vector<const DatasetPair*> chosen;
    int without_images = 0;
    int without_pass = 0;
    for (const DatasetPair& pair : dataset_.pairs()) {
      if (!pair.has_truth() && files_.save.empty()) continue;
      // One image without the other is damage, not a partial download.
      if (files_.results.empty() && !is_there(pair.first) && !is_there(pair.second)) {
        ++without_images;
      } else if (lacks_whole_pass(pair)) {
        ++without_pass;
      } else {
        chosen.push_back(&pair);
      }
    }
    if (chosen.empty()) {
      fail<FileError>(dataset_.folder().string(),
                      without_images > 0
                          ? ": no pair with ground truth has images; --results scores without them"
                          : ": no pair has ground truth; --save writes results without it");
    }
    if (without_images > 0) {
      findings_.notes.push_back(
          concat("Images are absent for ", without_images, " pairs with ground truth."));
    }
    if (without_pass > 0) {
      findings_.notes.push_back(
          concat("The results have only one pass, so ", without_pass, " pairs were left out."));
    }
    return chosen;
  }

  void check_save_folder(const std::vector<const DatasetPair*>& pairs) const {
    for (const DatasetPair* pair : pairs) {
      const fs::path target = saved_path(*pair);
      // KITTI 2012's results are named like all its own files.
      const fs::path folder = target.parent_path();
      bool is_input = false;
      for (const char* kind : {"image_0", "image_1", "colored_0", "colored_1", "disp_noc",
                               "disp_occ", "flow_noc", "flow_occ"}) {
        is_input = is_input || is_same_file(folder, dataset_.folder() / kind);
      }
      if (is_input || (!pair->truth.empty() && is_same_file(target, pair->truth))) {
        fail("--save ", files_.save, ": ", target.string(),
             " would overwrite the benchmark's own file");
      }
    }
    refuse_other_task(saved_path(*pairs.front()));
    make_folders(saved_path(*pairs.front()).parent_path());
    probe_output(saved_path(*pairs.front()));
  }

  Job read(const DatasetPair& pair) const {
    Job job{&pair, {pair.name}};
    job.attempt([&] {
      job.truth = dataset_.load_truth(pair);
      if (files_.results.empty()) {
        job.image = job.images.emplace(pair.first, pair.second).first;
        return;
      }
      job.has_bad_result = true;
      job.estimate = read_result(pair, job.truth);
      job.has_bad_result = false;
      if (!files_.report.empty()) job.image = try_image(pair.first);
    });
    return job;
  }

  void finish(Job& job) const {
    job.attempt([&] {
      // So that scoring the saved files gives the same figures.
      if (files_.results.empty()) round_as_submitted(job);
      if (!files_.save.empty()) save(job);
      if (!job.pair->has_truth()) return;
      job.found.values = board_.add(*job.pair, job.truth, job.estimate);
      if (files_.report.empty()) return;
      job.found.page = make_page(findings_, job.pair->name, job.image,
                                 dataset_.at_size_of(job.truth, job.estimate), job.truth);
    });
    if (!job.found.error.empty()) print_error(job.pair->name + ": " + job.found.error);
    findings_.withholds_totals = findings_.withholds_totals || job.has_bad_result;
    findings_.pairs.push_back(std::move(job.found));
  }

 private:
  std::string method() const { return files_.method.empty() ? "costvol" : files_.method; }

  fs::path saved_path(const DatasetPair& pair) const {
    return files_.save / dataset_.result_path(pair, method());
  }

  Array read_result(const DatasetPair& pair, const GroundTruth& truth) const {
    const fs::path path = dataset_.find_result(files_.results, pair, files_.method);
    Array result = read_field(path);
    if (dataset_.at_size_of(truth, result).shape() == truth.widest().shape()) return result;
    fail<FileError>(path.string(), ": it is ", describe_field(result), " and the ground truth is ",
                    describe_field(truth.widest()), "; they must be alike");
  }

  void round_as_submitted(Job& job) const {
    const Submitted submitted = dataset_.as_submitted(job.estimate);
    job.estimate = submitted.field;
    if (submitted.misfits == 0) return;
    print_warning(concat(job.pair->name, ": ", submitted.misfits,
                         " values do not fit a KITTI submission, and count as holes"));
  }

  // Only the report shows it, so it must not change a score.
  static Array try_image(const fs::path& path) {
    try {
      return is_there(path) ? load_image(path) : Array();
    } catch (const FileError& error) {
      print_warning(error.what());
      return {};
    }
  }

  // Sintel's passes are scored apart, so a method may bring only one.
  bool lacks_whole_pass(const DatasetPair& pair) const {
    if (files_.results.empty() || dataset_.benchmark() != Benchmark::sintel) return false;
    const auto has_pass = [&](const std::string& pass) {
      return is_there(fs::path(files_.results) / pass);
    };
    return !has_pass(pair.name.substr(0, pair.name.find('/'))) &&
           (has_pass("clean") || has_pass("final"));
  }

  void refuse_other_task(const fs::path& target) const {
    if (dataset_.benchmark() != Benchmark::kitti2012 || !is_there(target)) return;
    if (is_flow(read_field(target)) == (dataset_.task() == Task::flow)) return;
    fail("--save ", files_.save, ": it has the other task's results, which have the same names");
  }

  void save(const Job& job) const {
    const fs::path path = saved_path(*job.pair);
    make_folders(path.parent_path());
    std::vector<std::string> warnings;
    write_together([&](FileBatch& batch) {
      save_field(path, job.estimate, batch, warnings);
      const auto timing = dataset_.timing_file(*job.pair, method(), job.found.compute_ms / 1000);
      if (timing) batch.add(files_.save / timing->path, timing->text);
    });
    for (const std::string& warning : warnings) print_warning(warning);
  }

  const EvaluationFiles& files_;
  const Dataset& dataset_;
  Scoreboard& board_;
  Findings& findings_;
};

}  // namespace

void evaluate(const Dataset& dataset, const EvaluationFiles& files, const Estimator& estimate,
              Scoreboard& board, Findings& findings) {
  findings.notes = dataset.absences();
  const Evaluation evaluation(dataset, files, board, findings);
  const std::vector<const DatasetPair*> pairs = evaluation.choose_pairs();
  if (!files.save.empty()) evaluation.check_save_folder(pairs);
  if (!files.results.empty()) {
    // One error, not one per pair.
    std::error_code error;
    const fs::directory_iterator listing(files.results, error);
    if (error) fail<FileError>(files.results, ": cannot list: ", error.message());
  }

  Progress progress(std::ssize(pairs), "pairs");
  auto next = pairs.begin();
  run_overlapped(
      [&] { return next == pairs.end() ? std::nullopt : std::optional(evaluation.read(**next++)); },
      [&](Job& job) {
        if (!job.images) return;
        job.attempt([&] {
          const auto start = std::chrono::steady_clock::now();
          job.estimate = estimate(*job.images, job.truth.disparity_count);
          const auto spent = std::chrono::steady_clock::now() - start;
          job.found.compute_ms = std::chrono::duration<double, std::milli>(spent).count();
        });
      },
      [&](Job job) {
        evaluation.finish(job);
        progress.advance();
      });
  findings.note_failures();
}

}  // namespace costvol::cli
