// JSON on standard output. Only json.cpp sees the JSON library, which is slow to compile.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace costvol::cli {

struct Json {
  using List = std::vector<Json>;
  /// Keys keep their order.
  using Object = std::vector<std::pair<std::string, Json>>;

  Json(bool flag) : value(flag) {}
  Json(int number) : value(std::int64_t{number}) {}
  Json(std::int64_t number) : value(number) {}
  Json(double number) : value(number) {}
  Json(const char* text) : value(std::string(text)) {}
  Json(std::string text) : value(std::move(text)) {}
  Json(List list) : value(std::move(list)) {}
  Json(Object object) : value(std::move(object)) {}
  Json(const std::vector<std::string>& texts) : value(List(texts.begin(), texts.end())) {}

  std::variant<bool, std::int64_t, double, std::string, List, Object> value;
};

/// NaN becomes null, and bytes that are not UTF-8 are replaced.
void print_json(const Json::Object& object);

}  // namespace costvol::cli
