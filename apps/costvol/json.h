// JSON on standard output.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

namespace costvol::cli {

/// Keys keep their order.
using Json = nlohmann::ordered_json;

/// NaN becomes null, and bytes that are not UTF-8 are replaced.
inline void print_json(const Json& json) {
  std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace costvol::cli
