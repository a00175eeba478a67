#include "spelling.h"

#include <algorithm>

#include "costvol/error.h"

namespace costvol::cli {
namespace {

std::string flag_for(const std::string& option) {
  if (option == "metres_per_unit") return "--calib-unit";
  if (option == "size") return "--calib-size";
  if (option == "rectified to false") return "--raw";
  return "--" + with_dashes(option);
}

}  // namespace

std::string with_dashes(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string explain(const std::exception& error) {
  const auto* const ours = dynamic_cast<const Error*>(&error);
  if (ours == nullptr || *ours->option() == '\0') return error.what();
  return ours->cause() + "; to go on, set " + flag_for(ours->option());
}

}  // namespace costvol::cli
