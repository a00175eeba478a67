#include "frames/record.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "console.h"
#include "costvol/message.h"
#include "json.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReplaceThem = "; without --resume, they are replaced";

bool has_any_file(const PairSource& source, const FrameOutputs& paths, const OutputFile& output) {
  // A video may claim any count, or none.
  constexpr std::int64_t kMostVideoFrames = 100'000;
  const std::int64_t count = std::min(source.count().value_or(kMostVideoFrames),
                                      std::max(source.file_count(), kMostVideoFrames));
  std::error_code absent;
  for (std::int64_t index = 0; index < count; ++index) {
    if (fs::exists(paths.path(output.option, source.name_of(index)), absent)) return true;
  }
  return false;
}

std::vector<fs::path> journals_in(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> journals(fs::directory_iterator(folder, absent), {});
  std::erase_if(journals, [](const fs::path& path) { return path.extension() != ".txt"; });
  return journals;
}

// Bytes that are not UTF-8 are replaced.
std::string to_line(const Recipe& recipe) {
  return Json(recipe).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Recipe> from_line(const std::string& line) {
  try {
    return Json::parse(line).get<Recipe>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void append_line(std::FILE* journal, const fs::path& folder, const std::string& line) {
  if (journal == nullptr || std::fputs((line + "\n").c_str(), journal) < 0 ||
      std::fflush(journal) != 0)
    fail<FileError>(folder.string(), ": cannot write: ", std::strerror(errno));
}

}  // namespace

RunRecord::RunRecord(const PairSource& source, const FrameOutputs& outputs,
                     FrameSelection selection, Recipe recipe)
    : paths_(outputs), shard_(selection.shard), recipe_(std::move(recipe)) {
  for (const OutputFile& file : outputs.files()) {
    const fs::path pattern = file.path;
    Output& output = outputs_.emplace_back(
        Output{file, pattern.parent_path() / ".costvol" / pattern.filename()});
    // Files first: a shard that runs beside this one makes its journal before any of them.
    output.continues = selection.resumes && has_any_file(source, outputs, file);
    if (!output.continues) continue;
    read_journals(output);
    if (output.earlier_recipes.empty()) {
      fail("--resume: the files ", file.path, " have no record in ", output.folder.string(),
           " of how they were made", kReplaceThem);
    }
    refuse_other_recipes(output);
  }
}

void RunRecord::read_journals(Output& output) {
  for (const fs::path& path : journals_in(output.folder)) {
    std::ifstream journal(path);
    std::string line;
    std::getline(journal, line);
    const std::optional<Recipe> recipe = from_line(line);
    if (!recipe) continue;
    output.earlier_recipes.push_back(*recipe);
    while (std::getline(journal, line))
      output.earlier_lines.push_back(std::hash<std::string>()(line));
  }
  std::ranges::sort(output.earlier_lines);
}

Recipe RunRecord::recipe_for(const Output& output) const {
  Recipe recipe = recipe_;
  recipe["the output"] = output.file.option;
  return *from_line(to_line(recipe));
}

void RunRecord::refuse_other_recipes(const Output& output) const {
  const Recipe recipe = recipe_for(output);
  for (const Recipe& earlier : output.earlier_recipes) {
    if (const std::string how = difference(earlier, recipe); !how.empty())
      fail("--resume: the files ", output.file.path, " were made with ", how, kReplaceThem);
  }
}

void RunRecord::set_first_pair(const FramePair& pair, const std::string& set_up) {
  add_first_pair(recipe_, pair, set_up);
  for (const Output& output : outputs_) refuse_other_recipes(output);
}

std::string RunRecord::line_for(const Output& output, const std::string& frame,
                                const std::string& inputs) const {
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(paths_.path(output.file.option, frame), absent);
  return concat(on_one_line(frame), ": ", absent ? "no" : concat(size), " bytes from ", inputs,
                ".");
}

bool RunRecord::has_complete(const std::string& frame, const std::string& inputs) const {
  return std::ranges::all_of(outputs_, [&](const Output& output) {
    return output.continues &&
           std::ranges::binary_search(output.earlier_lines,
                                      std::hash<std::string>()(line_for(output, frame, inputs)));
  });
}

void RunRecord::open_journal(Output& output) const {
  const std::string recipe = to_line(recipe_for(output));
  const std::string start = checksum_of(recipe) + "-";
  const std::string end = concat("-of-", shard_.count, ".txt");
  const fs::path own = output.folder / concat(start, shard_.first_frame + 1, end);
  make_folders(output.folder);
  bool has_own = false;
  for (const fs::path& journal : journals_in(output.folder)) {
    has_own = has_own || journal == own;
    const std::string name = journal.filename();
    if (output.continues || (name.starts_with(start) && name.ends_with(end))) continue;
    // It would vouch for files that this run replaces.
    std::error_code error;
    fs::remove(journal, error);
    if (error) fail<FileError>(journal.string(), ": cannot remove: ", error.message());
  }
  std::string first_line;
  if (output.continues && has_own) std::getline(std::ifstream(own), first_line);
  const bool appends = first_line == recipe;
  if (!appends) {
    FileBatch batch;
    batch.add(own, recipe);
    batch.commit();
  }
  output.journal.reset(std::fopen(own.c_str(), "ae"));
  append_line(output.journal.get(), output.folder, "");  // Ends the recipe, or a torn line.
}

void RunRecord::add(const std::string& frame, const std::string& inputs,
                    const std::function<void()>& commit) {
  // No sooner, so that a run which fails before its first file leaves the record as it was.
  for (const std::scoped_lock lock(opening_); Output & output : outputs_) {
    if (!output.journal) open_journal(output);
  }
  commit();
  for (const Output& output : outputs_)
    append_line(output.journal.get(), output.folder, line_for(output, frame, inputs));
}

}  // namespace costvol::cli
