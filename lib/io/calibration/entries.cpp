#include "io/calibration/entries.h"

#include <tinyxml2.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/message.h"
#include "io/calibration/yaml_values.h"

namespace costvol::calibration {
namespace {

using Values = std::multimap<std::string, std::string>;
constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpaces = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kSpaces);
  return first == kNowhere ? "" : text.substr(first, text.find_last_not_of(kSpaces) + 1 - first);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find_first_of(separators));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

std::vector<std::string_view> words_of(std::string_view value) {
  return split(value, " \t\r\n,;[]()");
}

std::optional<double> to_number(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
  const auto [stop, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc() && stop == word.end() && std::isfinite(value) ? std::optional(value)
                                                                            : std::nullopt;
}

bool say_the_same(std::string_view a, std::string_view b) {
  return std::ranges::equal(words_of(a), words_of(b), [](std::string_view x, std::string_view y) {
    return x == y || (to_number(x) && to_number(x) == to_number(y));
  });
}

// Each line that has the separator, without its comment.
Values read_lines(std::string_view text, char separator) {
  Values values;
  for (std::string_view line : split(text, "\r\n")) {
    line = line.substr(0, std::min(line.find('#'), line.find("//")));
    const std::size_t middle = line.find(separator);
    if (middle != kNowhere)
      values.emplace(trimmed(line.substr(0, middle)), trimmed(line.substr(middle + 1)));
  }
  return values;
}

// YAML has keys like these too, but never a bare row of numbers after them.
bool is_kitti_entry(const Values::value_type& entry) {
  const auto& [key, value] = entry;
  const bool has_its_key = key.starts_with("P_rect_") || key.starts_with("K_0") ||
                           key.starts_with("S_0") ||
                           (key.size() == 2 && key[0] == 'P' && key[1] >= '0' && key[1] <= '3');
  return has_its_key && to_number(std::string_view(value).substr(0, value.find_first_of(" \t,;")));
}

// Comments may stand between the numbers.
std::string text_in(const tinyxml2::XMLElement& element) {
  std::string text;
  for (const auto* node = element.FirstChild(); node != nullptr; node = node->NextSibling()) {
    if (node->ToText() != nullptr) text.append(node->Value()).push_back(' ');
  }
  return text;
}

Values read_xml(std::string_view text) {
  tinyxml2::XMLDocument document;
  if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS ||
      document.RootElement() == nullptr) {
    fail("its XML is damaged at line ", document.ErrorLineNum());
  }
  Values values;
  for (const auto* entry = document.RootElement()->FirstChildElement(); entry != nullptr;
       entry = entry->NextSiblingElement()) {
    const tinyxml2::XMLElement* const data = entry->FirstChildElement("data");
    values.emplace(entry->Name(), text_in(data != nullptr ? *data : *entry));
  }
  return values;
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string part(text.substr(0, kLongest));
  std::ranges::replace_if(
      part, [](char c) { return c < ' ' || c > '~'; }, '?');
  return text.size() > kLongest ? part + "..." : part;
}

Entries::Entries(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    fail("it is UTF-16; save it as UTF-8");
  if (text.find('\0') != kNowhere) fail("it is not a text file, so it is no calibration");
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
      text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  if (trimmed(text).starts_with('<')) {
    values_ = read_xml(trimmed(text));
  } else if (values_ = read_lines(text, '='); has("cam0") || has("cam1") || has("baseline")) {
    syntax_ = Syntax::middlebury;
  } else if (values_ = read_lines(text, ':'); std::ranges::any_of(values_, is_kitti_entry)) {
    syntax_ = Syntax::kitti;
  } else {
    values_ = read_yaml(text);
  }
}

void Entries::merge(const Entries& other) {
  values_.insert(other.values_.begin(), other.values_.end());
}

std::string Entries::spelling(std::initializer_list<const char*> keys) const {
  const char* found = nullptr;
  for (const char* key : keys) {
    if (!has(key)) continue;
    if (found != nullptr && !say_the_same(word(found), word(key)))
      fail(found, " and ", key, " are both given, and differ");
    if (found == nullptr) found = key;
  }
  return found != nullptr ? found : *keys.begin();
}

std::string Entries::word(const std::string& key) const {
  const auto [first, end] = values_.equal_range(key);
  if (first == end) fail(key, " is missing");
  for (auto other = first; other != end; ++other) {
    if (!say_the_same(first->second, other->second))
      fail(key, " is given twice, with different values");
  }
  return std::string(trimmed(first->second));
}

std::vector<double> Entries::numbers(const std::string& key) const {
  const std::string value = word(key);
  std::vector<double> result;
  for (const std::string_view part : words_of(value)) {
    const std::optional<double> parsed = to_number(part);
    if (!parsed) fail(key, " has \"", excerpt(part), "\", which is not a finite number");
    result.push_back(*parsed);
  }
  return result;
}

std::vector<double> Entries::numbers(const std::string& key, std::size_t count) const {
  std::vector<double> result = numbers(key);
  if (result.size() != count) fail(key, " has ", result.size(), " numbers; it must have ", count);
  return result;
}

}  // namespace costvol::calibration
