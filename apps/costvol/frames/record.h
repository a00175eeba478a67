// What lets a later run resume this one.
//
// Beside the files of the pattern P, the folder .costvol/P/ has a journal for each shard. Its first
// line is the recipe as JSON, and then each finished frame has a line with its sizes. No two shards
// write one file, so they need no locks, which network file systems may lack. A line that is torn
// or lost only gets its frame matched again.
#pragma once

#include <cstdio>
#include <mutex>

#include "frames/outputs.h"
#include "frames/recipe.h"
#include "frames/selection.h"

namespace costvol::cli {

class RunRecord {
 public:
  /// For a run that resumes, it reads the journals, and refuses outputs of another recipe or none.
  RunRecord(const PairSource& source, const FrameOutputs& outputs, FrameSelection selection,
            Recipe recipe);

  /// Whether an earlier run has left all of the frame's files. `inputs` is from `sizes_of`.
  bool has_complete(const std::string& frame, const std::string& inputs) const;

  /// Completes the recipe, and checks it again.
  void set_first_pair(const FramePair& pair, const std::string& set_up);

  /// Runs `commit`, which puts the frame's files in place, and notes them. Any thread may call it.
  void add(const std::string& frame, const std::string& inputs,
           const std::function<void()>& commit);

 private:
  struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  struct Output {
    OutputFile file;
    std::filesystem::path folder;
    bool continues = false;
    std::vector<Recipe> earlier_recipes = {};
    std::vector<std::size_t> earlier_lines = {};  ///< Sorted hashes, as there may be millions.
    std::unique_ptr<std::FILE, CloseFile> journal = nullptr;
  };

  static void read_journals(Output& output);
  Recipe recipe_for(const Output& output) const;
  void refuse_other_recipes(const Output& output) const;
  void open_journal(Output& output) const;
  std::string line_for(const Output& output, const std::string& frame,
                       const std::string& inputs) const;

  const FrameOutputs& paths_;
  Shard shard_;
  Recipe recipe_;
  std::vector<Output> outputs_;
  std::mutex opening_;
};

}  // namespace costvol::cli
