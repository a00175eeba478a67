// A refiner's weights on a device. docs/model.md defines their file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "costvol/array.h"
#include "network/design.h"

namespace costvol::network {

/// Throws FileError, which starts with `name`, unless the bytes are whole weights for this task.
void check_weights(std::string_view bytes, Task task, const std::string& name);

class Weights {
 public:
  Weights() = default;
  /// An empty path means the built-in ones.
  Weights(const Context& context, Task task, const std::filesystem::path& path);

  std::span<const Layer> layers() const { return layers_; }

 private:
  Array memory_;
  std::vector<Layer> layers_;
};

}  // namespace costvol::network
