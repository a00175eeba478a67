// A calibration file's keys and values, whatever its syntax. Errors are InvalidArgument, and name a
// key.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace costvol::calibration {

/// A file's own text, made fit for an error: short, and without control characters.
std::string excerpt(std::string_view text);

class Entries {
 public:
  enum class Syntax {
    middlebury,  ///< Lines of `key=value`.
    kitti,       ///< Lines of `key: numbers`.
    tree,        ///< YAML, JSON or XML. A nested key is `outer.inner`.
  };

  explicit Entries(std::string_view text);

  Syntax syntax() const { return syntax_; }
  void merge(const Entries& other);

  bool has(const std::string& key) const { return values_.contains(key); }
  /// Whichever spelling is there, or else the first. Two with different values are an error.
  std::string spelling(std::initializer_list<const char*> keys) const;

  std::string word(const std::string& key) const;
  /// A matrix is read row by row.
  std::vector<double> numbers(const std::string& key) const;
  std::vector<double> numbers(const std::string& key, std::size_t count) const;
  double number(const std::string& key) const { return numbers(key, 1)[0]; }

 private:
  using Values = std::multimap<std::string, std::string>;

  Syntax syntax_ = Syntax::tree;
  Values values_;
};

}  // namespace costvol::calibration
