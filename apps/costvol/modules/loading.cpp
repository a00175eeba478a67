#include "modules/loading.h"

#include <dlfcn.h>

#include <filesystem>

#include "costvol/message.h"

namespace costvol::cli {
namespace {

std::filesystem::path module_path(const std::string& name) {
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  const std::string file = "costvol-" + name + ".so";
  return std::filesystem::exists(folder / file, error) ? folder / file
                                                       : folder / COSTVOL_MODULE_DIR / file;
}

}  // namespace

bool has_module(const std::string& name) {
  std::error_code error;
  return std::filesystem::exists(module_path(name), error);
}

void* load_module(const std::string& name, const std::string& file) {
  void* const library = dlopen(module_path(name).c_str(), RTLD_LAZY);
  void* const function =
      library != nullptr ? dlsym(library, concat("costvol_", name, "_module").c_str()) : nullptr;
  if (function == nullptr)
    fail<FileError>(file, ": cannot load the ", name, " module: ", dlerror());
  return function;
}

}  // namespace costvol::cli
