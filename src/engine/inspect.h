#pragma once

#include <filesystem>
#include <string>

#include "base/environment.h"
#include "base/error.h"

namespace lechwe {

// Verifies every byte of one stored object or write-ahead log, and describes it for people. Needs no open
// database.
Result<std::string> DescribeFile(const Environment& environment, const std::filesystem::path& file);

}  // namespace lechwe
