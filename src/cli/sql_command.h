#pragma once

#include <optional>
#include <string>

#include "api/directory.h"
#include "base/error.h"
#include "cli/result_printer.h"

namespace lechwe {

struct SqlArguments {
  DirectoryOptions directory;
  std::optional<std::string> script;  // Without one: a shell on a terminal, else standard input.
  ResultFormat format = ResultFormat::kTable;
  bool timer = false;
};

// `lechwe sql`.
Status RunSql(const SqlArguments& arguments);

}  // namespace lechwe
