// The words for the library's choices, as the command and Python spell them.
//
// Each enum that is a choice has a `names_of` beside it, in its enumerators' order.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

namespace costvol {

/// Such as "abs_diff".
template <class Enum>
constexpr const char* name_of(Enum choice) {
  return names_of(choice).at(static_cast<std::size_t>(choice));
}

/// Nothing if no choice has that name. A dash may stand for an underscore.
template <class Enum>
std::optional<Enum> choice_named(std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  const auto names = names_of(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace costvol
