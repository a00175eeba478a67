#include "json.h"

#include <iostream>
#include <nlohmann/json.hpp>

namespace costvol::cli {
namespace {

using Tree = nlohmann::ordered_json;

struct ToTree {
  Tree operator()(const auto& scalar) const { return scalar; }

  Tree operator()(const Json::List& list) const {
    Tree tree = Tree::array();
    for (const Json& item : list) tree.push_back(std::visit(*this, item.value));
    return tree;
  }

  Tree operator()(const Json::Object& object) const {
    Tree tree = Tree::object();
    for (const auto& [key, item] : object) tree[key] = std::visit(*this, item.value);
    return tree;
  }
};

}  // namespace

void print_json(const Json::Object& object) {
  std::cout << ToTree()(object).dump(2, ' ', false, Tree::error_handler_t::replace) << '\n';
}

}  // namespace costvol::cli
