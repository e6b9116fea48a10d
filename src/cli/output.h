#pragma once

#include <string_view>

#include "base/error.h"

namespace lechwe {

// Writes to standard output, unbuffered: exactly, or through DisplayLines if it is a terminal.
Status PrintOutput(std::string_view text);

// Writes to standard error, through DisplayLines.
void PrintNotice(std::string_view text);
void PrintError(const Error& error);

}  // namespace lechwe
