#pragma once

#include "base/error.h"
#include "cli/result_printer.h"
#include "sql/session.h"

namespace lechwe {

// Runs what the user types at the terminal until they leave. A failed statement does not end it.
Status RunShell(Session& session, ResultFormat format, bool timer);

}  // namespace lechwe
