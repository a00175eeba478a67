// How each benchmark lays out its download.
#pragma once

#include "costvol/dataset.h"

namespace costvol::eval {

struct FoundSet {
  Benchmark benchmark;
  std::filesystem::path folder;
};

/// Throws FileError, with what it looked for, unless `folder` is or has a set with pairs.
FoundSet find_set(const std::filesystem::path& folder, Task task);

std::vector<DatasetPair> list_pairs(const FoundSet& set, Task task);

/// "trainingQ" and so on, for the folder or what it links to. It is empty for any other name.
std::string middlebury_set_name(const std::filesystem::path& folder);

/// Sintel's flow files, once for each pass that is there: the pairs that all frames would make.
std::int64_t count_sintel_truths(const std::filesystem::path& set);

}  // namespace costvol::eval
