// A calibration file's keys and values, whatever its syntax. Errors are InvalidArgument, and name a
// key.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace costvol::calibration {

/// A file's own text, made fit for an error: short, and without control characters.
std::string excerpt(std::string_view text);

/// In lower case, and without spaces, dashes and underscores, in which people's spellings differ.
std::string folded(std::string_view name);

/// A nested key is `outer.inner`, and a list's item is `list.0`. Keys are compared `folded`.
class Entries {
 public:
  void add(std::string_view key, std::string_view value) { values_.emplace(folded(key), value); }
  void merge(const Entries& other);
  /// Those whose keys start with `outer` and a dot, without that.
  Entries inside(const std::string& outer) const;
  std::vector<std::string> keys() const;

  bool has(const std::string& key) const { return values_.contains(folded(key)); }
  bool has_any(const std::vector<std::string>& keys) const;
  /// Whichever spelling is there, or else the first. Two with different values are an error.
  std::string spelling(const std::vector<std::string>& keys) const;

  std::string word(const std::string& key) const;
  /// Whether the value is just `count` numbers.
  bool has_numbers(const std::string& key, std::size_t count) const;
  /// A matrix is read row by row.
  std::vector<double> numbers(const std::string& key) const;
  std::vector<double> numbers(const std::string& key, std::size_t count) const;
  double number(const std::string& key) const { return numbers(key, 1)[0]; }
  double number_or(const std::string& key, double usual) const {
    return has(key) ? number(key) : usual;
  }

 private:
  std::multimap<std::string, std::string> values_;
};

}  // namespace costvol::calibration
