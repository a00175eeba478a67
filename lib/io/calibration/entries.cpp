#include "io/calibration/entries.h"

#include <algorithm>

#include "core/message.h"
#include "io/calibration/text.h"

namespace costvol::calibration {
namespace {

std::vector<std::string_view> words_of(std::string_view value) {
  return split(value, " \t\r\n,;[]()\"'");
}

bool say_the_same(std::string_view a, std::string_view b) {
  return std::ranges::equal(words_of(a), words_of(b), [](std::string_view x, std::string_view y) {
    return x == y || (to_number(x) && to_number(x) == to_number(y));
  });
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string part(text.substr(0, kLongest));
  std::ranges::replace_if(
      part, [](char c) { return c < ' ' || c > '~'; }, '?');
  return text.size() > kLongest ? part + "..." : part;
}

std::string folded(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if (c != '_' && c != '-' && c != ' ')
      plain += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return plain;
}

void Entries::merge(const Entries& other) {
  values_.insert(other.values_.begin(), other.values_.end());
}

Entries Entries::inside(const std::string& outer) const {
  const std::string prefix = folded(outer) + ".";
  Entries inner;
  for (auto each = values_.lower_bound(prefix);
       each != values_.end() && each->first.starts_with(prefix); ++each) {
    inner.values_.emplace(each->first.substr(prefix.size()), each->second);
  }
  return inner;
}

std::vector<std::string> Entries::keys() const {
  std::vector<std::string> all;
  for (const auto& [key, value] : values_) {
    if (all.empty() || all.back() != key) all.push_back(key);
  }
  return all;
}

bool Entries::has_any(const std::vector<std::string>& keys) const {
  return std::ranges::any_of(keys, [&](const std::string& key) { return has(key); });
}

std::string Entries::spelling(const std::vector<std::string>& keys) const {
  const std::string* found = nullptr;
  for (const std::string& key : keys) {
    if (!has(key)) continue;
    if (found != nullptr && !say_the_same(word(*found), word(key)))
      fail(*found, " and ", key, " are both given, and differ");
    if (found == nullptr) found = &key;
  }
  return found != nullptr ? *found : keys.front();
}

bool Entries::has_numbers(const std::string& key, std::size_t count) const {
  const auto found = values_.find(folded(key));
  if (found == values_.end()) return false;
  const std::vector<std::string_view> words = words_of(found->second);
  return words.size() == count && std::ranges::all_of(words, [](std::string_view word) {
           return to_number(word).has_value();
         });
}

std::string Entries::word(const std::string& key) const {
  const auto [first, end] = values_.equal_range(folded(key));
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
