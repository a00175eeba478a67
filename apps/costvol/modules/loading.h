// OpenCV's libraries take longer to load than a pair takes to match. So all that needs them is in
// modules, which are loaded on demand and then stay.
#pragma once

#include <string>

namespace costvol::cli {

/// Whether costvol-NAME.so is beside the command, or in the install's folder of modules.
bool has_module(const std::string& name);

/// The module's function costvol_NAME_module. Throws FileError about `file`, which needs it.
void* load_module(const std::string& name, const std::string& file);

}  // namespace costvol::cli
