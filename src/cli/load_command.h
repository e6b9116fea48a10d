#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/directory.h"
#include "base/error.h"
#include "text/options.h"

namespace lechwe {

struct LoadArguments {
  DirectoryOptions directory;
  std::string table;  // Or database.table.
  std::vector<std::string> files;
  FileOptions options;
};

// One ASCII character as users type it: itself, `tab`, \t or \x01.
std::optional<char> ParseCharacter(std::string_view text);

// `lechwe load`.
Status RunLoad(const LoadArguments& arguments);

}  // namespace lechwe
